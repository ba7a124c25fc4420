#include "plan_fixture.h"

#include "plan/wire.h"

static Gf__Plan *encode(const gf_plan *plan)
{
    Gf__Plan *wire = NULL;
    OK(gf_plan_encode(ctx, plan, arena, &wire));
    return wire;
}

static ProtobufCBinaryData pack(const gf_plan *plan)
{
    const Gf__Plan *wire = encode(plan);
    uint8_t *bytes = zeroed(gf__plan__get_packed_size(wire), 1);
    return (ProtobufCBinaryData){gf__plan__pack(wire, bytes), bytes};
}

static gf_status unpack(ProtobufCBinaryData packed, gf_plan **out)
{
    Gf__Plan *wire = gf__plan__unpack(NULL, packed.len, packed.data);
    gf_status status = gf_plan_decode(ctx, wire, out);
    gf__plan__free_unpacked(wire, NULL);
    return status;
}

static gf_plan *round_trip(const gf_plan *plan)
{
    gf_plan *copy = NULL;
    OK(unpack(pack(plan), &copy));
    assert_string_equal(explain(copy), explain(plan));
    assert_int_equal(copy->expr_count, plan->expr_count);
    for (size_t i = 0; i < plan->expr_count; i++)
        assert_true(gf_expr_equal(copy->exprs[i], plan->exprs[i]));
    return keep(copy);
}

static gf_plan *unit(void)
{
    gf_plan *plan = NULL;
    OK(gf_plan_unit(ctx, &plan));
    return keep(plan);
}

static gf_plan *every_kind_of_node(void)
{
    gf_plan *frame = MAKE(gf_plan, gf_plan_source, GF_PLAN_FRAME, NULL, schema_of("x y"), expr("(less x 9)"));
    gf_plan *left = filter("(and (less a f) (equal s 'longer-than-twelve-bytes'))", scan("a f s"));
    gf_plan *joined = join(GF_JOIN_LEFT, "a", "x", left, frame);
    gf_plan *groups = aggregate("s", "n=(count) m=(sum y)", joined);
    gf_expr *keys[] = {column("n"), column("s")};
    gf_sort_order orders[] = {{.descending = true}, {.nulls_first = true}};
    gf_plan *sorted = MAKE(gf_plan, gf_plan_sort, groups, keys, orders, 2, 7);
    return slice(-3, 2, join(GF_JOIN_INNER, "n", "one", sorted, project("one=1", unit())));
}

TEST(every_kind_of_node_survives)
{
    round_trip(every_kind_of_node());
    round_trip(project("", scan("")));
}

TEST(literals_keep_their_types_and_bits)
{
    gf_type zoned = {GF_TYPE_TIMESTAMP, GF_UNIT_NANO, "UTC"};
    gf_named_expr columns[] = {
        {"a", literal(GF_TYPE(INT8), (gf_value){.i = -128})},
        {"b", literal(GF_TYPE(UINT64), (gf_value){.u = UINT64_MAX})},
        {"c", literal(GF_TYPE(FLOAT64), (gf_value){.f = -0.0})},
        {"d", literal(GF_TYPE(FLOAT32), (gf_value){.f = __builtin_nan("")})},
        {"e", literal(GF_TYPE(BINARY), (gf_value){.s = gf_string_of("with\0a zero\xff byte", 17)})},
        {"f", literal(GF_TYPE(STRING), (gf_value){.s = gf_string_of("", 0)})},
        {"g", literal(GF_TYPE(STRING), (gf_value){.is_null = true})},
        {"h", literal(zoned, (gf_value){.i = -1})},
        {"i", expr("null")},
    };
    round_trip(MAKE(gf_plan, gf_plan_project, unit(), columns, GF_COUNT(columns)));
}

TEST(stage_fragments_keep_their_ordinals)
{
    gf_expr *args[] = {column("a"), NULL};
    OK(gf_expr_ordinal(ctx, &args[1]));
    keep(args[1]);
    gf_expr *first = MAKE(gf_expr, gf_expr_typed_call, gf_function_find("first"), GF_TYPE(INT64), args, 2);
    const gf_plan *copy =
        round_trip(MAKE(gf_plan, gf_plan_aggregate, scan("a"), &(gf_named_expr){"p", first}, 0, 1));
    assert_int_equal(copy->exprs[0]->args[1]->kind, GF_EXPR_ORDINAL);
}

TEST(shared_nodes_and_expressions_stay_shared)
{
    const gf_plan *source = scan("a b");
    gf_expr *sum = MAKE(gf_expr, gf_expr_bind, doubled("add", column("a"), 100), source->schema);
    gf_named_expr columns[] = {{"p", sum}, {"q", sum->args[0]}};
    const gf_plan *copy = round_trip(MAKE(gf_plan, gf_plan_project, source, columns, 2));
    assert_ptr_equal(copy->exprs[0]->args[0], copy->exprs[1]);
    assert_in_range(encode(copy)->n_exprs, 101, 102);
    assert_int_equal(encode(round_trip(self_joined(scan("a b"), 100)))->n_nodes, 301);
}

/* The message has the types bool and int64, the expressions a, 1 and a < 1, and the nodes Scan and Filter. */
#define assert_refused(damage, expected_status) \
    do { \
        Gf__Plan *wire = encode(filter("(less a 1)", scan("a"))); \
        damage; \
        gf_plan *plan = NULL; \
        assert_int_equal(gf_plan_decode(ctx, wire, &plan), expected_status); \
        assert_null(plan); \
    } while (0)

TEST(malformed_messages_are_refused)
{
    assert_refused(wire->n_nodes = 0, GF_CORRUPT);
    assert_refused(wire->nodes[1]->kind = GF_PLAN_KIND_COUNT, GF_CORRUPT);
    assert_refused(wire->nodes[1]->kind = GF_PLAN_JOIN, GF_CORRUPT);
    assert_refused(wire->nodes[1]->kind = GF_PLAN_SORT, GF_CORRUPT);
    assert_refused(wire->nodes[1]->inputs[0] = 1, GF_CORRUPT);
    assert_refused(wire->nodes[1]->exprs[0] = 3, GF_CORRUPT);
    assert_refused(wire->nodes[0]->schema = NULL, GF_CORRUPT);
    assert_refused(wire->exprs[2]->args[0] = 2, GF_CORRUPT);
    assert_refused(wire->exprs[2]->n_args = 1, GF_CORRUPT);
    assert_refused(wire->exprs[2]->name = "no_such_function", GF_CORRUPT);
    assert_refused(wire->exprs[2]->type = 2, GF_CORRUPT);
    assert_refused(wire->exprs[2]->kind = 9, GF_CORRUPT);
    assert_refused(wire->types[0]->id = GF_TYPE_COUNT, GF_CORRUPT);
    assert_refused(wire->types[0]->id = GF_TYPE_TIMESTAMP, GF_CORRUPT);
    assert_refused(wire->types[0]->zone = "UTC", GF_CORRUPT);
    assert_refused((wire->types[1]->id = GF_TYPE_INT8, wire->exprs[1]->value->bits = 128), GF_CORRUPT);
    assert_refused(wire->exprs[0]->name = "b", GF_INVALID);
    assert_refused(wire->nodes[1]->exprs[0] = 0, GF_INVALID);
}

TEST(damaged_bytes_give_an_error_or_a_valid_plan)
{
    ProtobufCBinaryData packed = pack(every_kind_of_node());
    size_t refused = 0, accepted = 0;
    for (size_t i = 0; i < 5000; i++) {
        uint8_t *byte = &packed.data[random_below(packed.len)];
        uint8_t original = *byte;
        *byte = (uint8_t)random_below(24);
        GF_AUTO gf_plan *plan = NULL;
        if (unpack(packed, &plan) == GF_OK)
            accepted += round_trip(plan) != NULL;
        else
            refused++;
        *byte = original;
    }
    assert_true(refused > 0 && accepted > 0);
}

static gf_status encode_into_new_arena(const gf_plan *plan, gf_arena **out)
{
    GF_AUTO gf_arena *messages = NULL;
    Gf__Plan *wire = NULL;
    GF_TRY(gf_arena_new(ctx, &messages));
    GF_TRY(gf_plan_encode(ctx, plan, messages, &wire));
    *out = GF_MOVE(messages);
    return GF_OK;
}

TEST(every_allocation_may_fail)
{
    const gf_plan *plan = every_kind_of_node();
    const Gf__Plan *wire = encode(plan);
    SWEEP_ALLOCATIONS(gf_arena, encode_into_new_arena(plan, &result))
    SWEEP_ALLOCATIONS(gf_plan, gf_plan_decode(ctx, wire, &result))
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LISTED(every_kind_of_node_survives),         LISTED(literals_keep_their_types_and_bits),
        LISTED(stage_fragments_keep_their_ordinals), LISTED(shared_nodes_and_expressions_stay_shared),
        LISTED(malformed_messages_are_refused),      LISTED(damaged_bytes_give_an_error_or_a_valid_plan),
        LISTED(every_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
