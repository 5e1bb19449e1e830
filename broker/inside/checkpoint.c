/* checkpoint: a run can add a mark to its journal, and that is all that it can do to its undo data. */
#include "broker/inside/inside_parts.h"

#include "broker/report/quotes.h"
#include "protocol/protocol.h"
#include "undo/history.h"
#include "undo/live.h"

Result method_checkpoint(Exchange *exchange) {
    Recorder *recorder = exchange->inside->recorder;
    if (!live_check_label(exchange->operands[0], &exchange->error))
        return result_of(0);

    g_autofree char *label = quote_text(exchange->operands[0]);
    int number = recorder_checkpoint(recorder, label);
    if (number < 0) {
        live_fail_checkpoint(number, &exchange->error);
        return result_of(0);
    }

    const char *run = recorder_run(recorder)->id;
    g_autofree char *id = checkpoint_id(run, number);
    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "id", id);
    field_text(&fields, "run", run);
    field_bytes(&fields, "label", label[0] ? label : NULL);
    g_variant_builder_add(&exchange->records, "a{sv}", &fields);
    return result_of(0);
}
