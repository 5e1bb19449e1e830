#include "protocol/wording/prompt.h"

#include "base/disk.h"
#include "base/path.h"
#include "protocol/wording/known.h"
#include "protocol/wording/words.h"

#include <string.h>

/* The words that come before the target. */
typedef struct {
    const char *on_file;
    const char *on_folder;
    const char *in_folder; /* where the target is a folder around what the call is about */
    const char *unnamed;   /* in a title that has no room for the target */
} Phrases;

static const Phrases file_phrases[] = {
    [DEED_CREATE] = {"create the file", "create the folder", "create files in", "create a file"},
    [DEED_MAKE_FOLDER] = {"create the folder", "create the folder", "create folders in", "create a folder"},
    [DEED_OVERWRITE] = {"overwrite the file", "overwrite the folder", "overwrite files in", "overwrite a file"},
    [DEED_APPEND] = {"append to the file", "append to files in", "append to files in", "append to a file"},
    [DEED_DELETE] = {"delete the file", "delete the folder", "delete files in", "delete files"},
    [DEED_RENAME] = {"rename the file", "rename the folder", "rename files in", "rename or move files"},
    [DEED_LINK] = {"make a hard link to", "make a hard link to", "make hard links to files in", "make a hard link"},
    [DEED_CHMOD] = {"change the permissions of", "change the permissions of", "change permissions in",
                    "change permissions"},
    [DEED_UPLOAD] = {"upload the file", "upload the folder", "upload files from", "upload a file"},
    [DEED_PUSH] = {"push the file", "push the folder", "push files from", "push files"},
};

const char *prompt_first_target(const Request *request) {
    return request->narrow ? request->narrow : request->target;
}

const char *prompt_file(const Request *request, const char *target) {
    if (!kind_is_file(request->kind) || !path_below(request->path, target))
        return NULL;
    return request->path;
}

const char *prompt_command(const Request *request) {
    if (request->party == PARTY_AGENT)
        return WORDS_NO_COMMAND;
    return request->command ? request->command : request->arguments;
}

static bool is_folder(const Request *request, const char *target) {
    return prompt_file(request, target) || request->deed == DEED_MAKE_FOLDER || path_is_directory(target);
}

/* The words before the target, or NULL where those of the kind say all that is known. */
static const char *deed_phrase(const Request *request, const char *target) {
    if (request->kind == KIND_NET && request->deed == DEED_UPLOAD)
        return "upload to";
    if (request->kind == KIND_NET && request->deed == DEED_PUSH)
        return "push to";
    if (!kind_is_file(request->kind) || request->deed == DEED_UNSTATED)
        return NULL;

    const Phrases *phrases = &file_phrases[request->deed];
    if (prompt_file(request, target))
        return phrases->in_folder;
    return is_folder(request, target) ? phrases->on_folder : phrases->on_file;
}

static const char *deed_without_target(const Request *request, const char *target) {
    if (!kind_is_file(request->kind))
        return request->deed == DEED_PUSH ? "push to a host" : "upload to a host";

    /* A title that speaks of one file must not stand for a whole folder. */
    if (request->kind == KIND_WRITE && request->deed != DEED_DELETE && prompt_file(request, target))
        return "change files in a folder";
    return file_phrases[request->deed].unnamed;
}

/* A device that is known only by its numbers is named by the node that the program opened. */
static bool is_named_by_node(const Request *request) {
    return request->node && strchr(request->target, ':');
}

/* The words for a well-known device, such as "type and click as you", say more than its node does. */
static char *describe_device(const Request *request, const char *target) {
    g_autofree char *node = words_target(request->node);
    const Known *known = known_find(request->kind, target, NULL);
    if (known && known->action)
        return g_strdup_printf("%s (%s)", known->action, node);

    g_autofree char *shown = words_target(target);
    return g_strdup_printf("use the device %s (%s)", node, shown);
}

static char *describe_action(const Request *request, const char *target) {
    if (is_named_by_node(request))
        return describe_device(request, target);

    const char *phrase = deed_phrase(request, target);
    if (!phrase)
        return words_action(request->kind, target);

    g_autofree char *shown = words_target(target);
    return g_strconcat(phrase, " ", shown, NULL);
}

char *prompt_summary(const Request *request, const char *target) {
    g_autofree char *action = describe_action(request, target);
    if (!request->others)
        return g_strconcat(request->agent, " wants to ", action, NULL);
    return g_strdup_printf("%s wants to %s, and %u more", request->agent, action, g_strv_length(request->others));
}

char *prompt_title(const Request *request, const char *target, bool *is_complete) {
    if (!deed_phrase(request, target) && !is_named_by_node(request))
        return words_title(request->agent, request->kind, target, is_complete);

    g_autofree char *action = describe_action(request, target);
    g_autofree char *title = g_strconcat(request->agent, " wants to ", action, NULL);
    *is_complete = is_named_by_node(request) || g_utf8_strlen(title, -1) <= WORDS_TITLE_LENGTH;
    if (*is_complete)
        return g_steal_pointer(&title);

    return g_strconcat(request->agent, " wants to ", deed_without_target(request, target), NULL);
}

const char *prompt_reach(const Request *request, const char *target) {
    if (request->diff || request->mask)
        return NULL;

    bool is_tree = is_folder(request, target);
    if (request->kind == KIND_WRITE)
        return is_tree ? "change or delete anything in this folder" : "read, change or delete this file";
    if (request->kind != KIND_READ || request->deed == DEED_UNSTATED)
        return NULL;

    if (request->deed == DEED_DELETE)
        return "read this folder; deleting asks again";
    return is_tree ? "read anything in this folder" : "read this file";
}

bool prompt_understates(const Request *request) {
    if (request->kind != KIND_WRITE)
        return false;
    return request->deed != DEED_UNSTATED && request->deed != DEED_OVERWRITE && request->deed != DEED_DELETE;
}

/* The option of `askfirst allow`, after a space, that keeps to the target which the prompt names at first; or "". */
static const char *target_option(const Request *request) {
    if (request->mask)
        return " --masked";
    if (request_local_target(request))
        return " --local";
    return request->narrow ? " --narrow" : "";
}

char *prompt_scope_option(const Request *request, RequestStage stage) {
    if (stage == STAGE_RUN_ENDED)
        return g_strconcat(" --scope ", scope_name(request->project ? SCOPE_PROJECT : SCOPE_ALWAYS), NULL);

    /* A change can be allowed by itself only while it waits. */
    if (stage == STAGE_WAITING && request_quick_scope(request) == SCOPE_ONCE)
        return g_strdup(" --scope once");
    return g_strdup("");
}

char *prompt_allow_command(const Request *request, RequestStage stage) {
    g_autofree char *scope = prompt_scope_option(request, stage);
    return g_strconcat("askfirst allow ", request->id, target_option(request), scope, NULL);
}
