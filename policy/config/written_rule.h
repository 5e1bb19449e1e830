/* A rule of a profile or a project's file, from its line to the policy. */
#pragma once

#include "base/lookups.h"
#include "policy/config/rulefile.h"
#include "policy/rules/policy.h"

#include <sys/types.h>

typedef enum {
    SOURCE_SHIPPED,
    SOURCE_USER, /* a profile of the user's or of the system's */
    SOURCE_TRUSTED_PROJECT,
    SOURCE_UNTRUSTED_PROJECT,
} RuleSource;

bool rule_source_is_project(RuleSource source);

typedef struct {
    Rule rule;
    RuleSource source;
    char *text; /* the target as it was written */
    bool is_quoted;
    GPtrArray *trail; /* the symlinks between the written target and the canonical one */

    /* What lay at a path when the line was read. For a shipped restriction, neither is set. */
    bool is_missing;
    mode_t file_type; /* the S_IFMT bits, or 0 */
} WrittenRule;

/* Relative paths start at `base`. */
WrittenRule *written_rule_new(const RuleLine *line, Effect effect, RuleSource source, const char *base,
                              Lookups *lookups, GError **error);
void written_rule_free(WrittenRule *written);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WrittenRule, written_rule_free)

/* Whether it is a [deny] or [ask] rule that is not shipped. A slip in one of those leaves something open unnoticed. */
bool written_rule_is_own_restriction(const WrittenRule *written);

/* Adds the rules to a policy that already says what else a run may write. An allow that is unsafe gets a note instead.
 */
void written_rules_apply(const GPtrArray *rules, Policy *policy, GPtrArray *notes);

/* Whether a run could rewrite a symlink on a trail from path_canonical(), and so point an allow rule at anything. */
bool trail_could_be_redirected(const Policy *policy, const GPtrArray *trail);
