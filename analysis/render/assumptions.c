#include "render/assumptions.h"

#include "base/text.h"
#include "render/json_values.h"

void nt_print_assumptions(const struct nt_assumptions *assumptions, const struct nt_terminal *terminal)
{
    if (!assumptions)
        return;
    nt_terminal_paragraph(terminal, NT_STYLE_ALERT, "Predicted", "for %s (%s), not measured",
                          assumptions->scenario.machine, assumptions->machine);
    char *text = NULL;
    NT_VEC_EACH (clause, &assumptions->clauses)
        nt_text_append(&text, "%s%s", text ? "; " : "", *clause);
    nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, "Assuming", "%s", text);
    nt_free(text);
}

json_t *nt_json_assumptions(const struct nt_assumptions *assumptions)
{
    if (!assumptions)
        return json_null();
    const struct nt_scenario *scenario = &assumptions->scenario;
    json_t *prediction = json_object(), *clauses = json_array();
    NT_VEC_EACH (clause, &assumptions->clauses)
        json_array_append_new(clauses, nt_json_text(*clause));
    nt_json_set(prediction, "machine", nt_json_text(scenario->machine));
    nt_json_set(prediction, "bind", nt_json_text(scenario->cpus ? NULL : nt_binding_name(scenario->binding)));
    nt_json_set(prediction, "cpus", nt_json_text(scenario->cpus));
    nt_json_set(prediction, "ranks_per_host",
                scenario->ranks_per_host ? nt_json_count(scenario->ranks_per_host) : json_null());
    nt_json_set(prediction, "page_size",
                scenario->page_size ? nt_json_count(scenario->page_size) : json_null());
    nt_json_set(prediction, "assumptions", clauses);
    return prediction;
}
