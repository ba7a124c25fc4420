/* Made-up taxi trips, with the column names of New York's yellow-taxi files. */
#pragma once

#include <gridframe.h>

/* Writes a Parquet file of trips in a month of 2024, counted from 1. The same month gives the same trips. */
gf_error *write_synthetic_trips(gf_session *session, int month, const char *path);
