#pragma once

/* The query in a .sql file, for the caller to free. NULL after printing what is wrong. */
char *job_file_read(const char *path);
