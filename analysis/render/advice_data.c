/* Advice as JSON and CSV. Every key here is promised for ever. */
#include "base/text.h"
#include "render/advice.h"
#include "render/assumptions.h"
#include "render/csv.h"
#include "render/json_values.h"

#include <inttypes.h>

enum {
    FORMAT = 1
};

static json_t *objects_of(const struct nt_advice_finding *finding)
{
    json_t *objects = json_array();
    NT_VEC_EACH (object, &finding->objects) {
        json_t *entry = json_object();
        nt_json_set(entry, "name", nt_json_text(object->name));
        nt_json_set(entry, "site", nt_json_text(object->site));
        nt_json_set(entry, "via", nt_json_text(object->via));
        nt_json_set(entry, "first_touch", nt_json_text(object->first_touch));
        nt_json_set(entry, "bytes", object->bytes ? nt_json_count(object->bytes) : json_null());
        nt_json_set(entry, "share", json_real(object->share));
        json_array_append_new(objects, entry);
    }
    return objects;
}

static const char *site_of(const struct nt_advice_finding *finding)
{
    return finding->objects.count > 0 ? finding->objects.items[0].site : NULL;
}

static json_t *json_of(const struct nt_advice_finding *finding)
{
    char *text = nt_text_format("%s %s %s", finding->problem, finding->evidence, finding->fix);
    json_t *entry = json_object();
    nt_json_set(entry, "kind", nt_json_text(finding->kind));
    nt_json_set(entry, "site", nt_json_text(site_of(finding)));
    nt_json_set(entry, "where", nt_json_text(finding->where));
    nt_json_set(entry, "predicted", json_boolean(finding->predicted));
    nt_json_set(entry, "gain_bound", json_real(finding->gain_bound));
    nt_json_set(entry, "text", nt_json_text(text));
    nt_json_set(entry, "problem", nt_json_text(finding->problem));
    nt_json_set(entry, "evidence", nt_json_text(finding->evidence));
    nt_json_set(entry, "fix", nt_json_text(finding->fix));
    nt_json_set(entry, "gain_model", nt_json_text(finding->model));
    nt_json_set(entry, "samples", nt_json_count(finding->samples));
    nt_json_set(entry, "objects", objects_of(finding));
    nt_free(text);
    return entry;
}

json_t *nt_json_advice(const struct nt_advice *advice)
{
    json_t *all = json_object(), *findings = json_array(), *limits = json_array();
    NT_VEC_EACH (finding, &advice->findings)
        json_array_append_new(findings, json_of(finding));
    NT_VEC_EACH (limit, &advice->limits)
        json_array_append_new(limits, nt_json_text(*limit));
    char *verdict = advice->verdict ? nt_text_format("Nothing worth fixing. %s", advice->verdict) : NULL;
    const struct nt_waiting *waiting = &advice->waiting;
    nt_json_set(all, "format", json_integer(FORMAT));
    nt_json_set(all, "findings", findings);
    nt_json_set(all, "verdict", nt_json_text(verdict));
    nt_json_set(all, "memory_share", json_real(advice->memory_share));
    nt_json_set(all, "waiting",
                json_pack("{s:f, s:f, s:f, s:f}", "mpi_share", waiting->mpi, "openmp_share", waiting->openmp,
                          "rank_imbalance", waiting->rank_imbalance, "thread_imbalance",
                          waiting->thread_imbalance));
    nt_json_set(all, "limits", limits);
    nt_json_set(all, "prediction", nt_json_assumptions(advice->assumptions));
    nt_json_set(all, "run", nt_json_run(advice->result));
    nt_free(verdict);
    return all;
}

void nt_advice_write_json(const struct nt_advice *advice, FILE *out)
{
    json_t *all = nt_json_advice(advice);
    json_dumpf(all, out, NT_JSON_FLAGS | JSON_INDENT(1));
    fputc('\n', out);
    json_decref(all);
}

static void write_cell(FILE *out, const char *text, const char *end)
{
    char *cell = nt_csv_cell(text ? text : "");
    fprintf(out, "%s%s", cell, end);
    nt_free(cell);
}

void nt_advice_write_csv(const struct nt_advice *advice, FILE *out)
{
    fputs("kind,site,where,predicted,gain_bound,samples,objects,problem,evidence,fix,gain_"
          "model" NT_CSV_LINE_END,
          out);
    NT_VEC_EACH (finding, &advice->findings) {
        char *objects = NULL;
        NT_VEC_EACH (object, &finding->objects)
            nt_text_append(&objects, "%s%s", objects ? "; " : "", object->name);
        write_cell(out, finding->kind, ",");
        write_cell(out, site_of(finding), ",");
        write_cell(out, finding->where, ",");
        fprintf(out, "%s,%.12g,%" PRIu64 ",", finding->predicted ? "true" : "false", finding->gain_bound,
                finding->samples);
        write_cell(out, objects, ",");
        write_cell(out, finding->problem, ",");
        write_cell(out, finding->evidence, ",");
        write_cell(out, finding->fix, ",");
        write_cell(out, finding->model, NT_CSV_LINE_END);
        nt_free(objects);
    }
}
