#include "broker/lend/lending.h"

#include "broker/guards/tool.h"
#include "broker/kernel/locks.h"
#include "broker/lend/attendant.h"
#include "broker/lend/foresight.h"
#include "broker/lend/lender_process.h"
#include "broker/lend/push.h"
#include "broker/lend/trust.h"
#include "broker/report/notices.h"
#include "policy/rules/secret_target.h"

#include <arpa/inet.h>
#include <string.h>

enum { MAX_CONNECTIONS = 512, CLOSING_POLL_MICROSECONDS = 200 };

#define CLOSING_PATIENCE (50 * G_TIME_SPAN_MILLISECOND)

static const char *const proxy_variables[] = {"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"};

typedef struct {
    char *endpoint;
    const char *variable;
    bool lacks_password; /* The run has not been given the variable as it is. */
} Proxy;

struct Lending {
    Desk desk;
    Vault *foreseen;
    Trust *trust;
    GArray *proxies;

    gsize is_started;
    int jobs; /* the lender's socket, or -1 */
};

static GArray *find_proxies(GStrv runs_variables) {
    GArray *proxies = g_array_new(FALSE, FALSE, sizeof(Proxy));
    for (size_t i = 0; i < G_N_ELEMENTS(proxy_variables); i++) {
        const char *name = proxy_variables[i];
        const char *value = g_getenv(name);
        Proxy proxy = {value ? net_parse(value, NULL) : NULL, name,
                       g_strcmp0(value, g_environ_getenv(runs_variables, name)) != 0};
        if (proxy.endpoint)
            g_array_append_val(proxies, proxy);
    }
    return proxies;
}

static bool is_empty(Vault *vault) {
    g_autoptr(GPtrArray) secrets = vault_list(vault);
    return secrets->len == 0;
}

Lending *lending_new(const SecretsPlan *plan) {
    /* A vault lasts as long as the process. */
    static Vault *foreseen;
    foreseen = foresight_gather(plan);
    if (is_empty(plan->vault) && is_empty(foreseen) && !plan->setup->has_secrets)
        return NULL;

    Lending *lending = g_new0(Lending, 1);
    lending->foreseen = foreseen;
    lending->desk.vault = plan->vault;
    lending->desk.consent = plan->consent;
    lending->desk.trusting = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    lending->desk.distrusting = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    lending->trust = trust_new(plan);
    lending->proxies = find_proxies(*plan->variables);
    return lending;
}

static int lender_jobs(Lending *lending) {
    if (g_once_init_enter(&lending->is_started)) {
        lending->jobs = lender_process_start(trust_roots(lending->trust));
        g_once_init_leave(&lending->is_started, 1);
    }
    return lending->jobs;
}

/* The files that clients read */

bool lending_serves_file(const Lending *lending, const char *path) {
    return lending && trust_file_at(lending->trust, path) != TRUST_NONE;
}

static void add_host(GHashTable *hosts, const char *endpoint) {
    g_autofree char *host = net_host(endpoint, NULL);
    if (!g_str_equal(host, SECRET_OWN_HOSTS))
        g_hash_table_add(hosts, g_steal_pointer(&host));
}

static void add_bound_hosts(GHashTable *hosts, Vault *vault, const Policy *policy) {
    g_autoptr(GPtrArray) bindings = vault_bindings(vault, policy);
    for (guint i = 0; i < bindings->len; i++) {
        const Binding *binding = bindings->pdata[i];
        add_host(hosts, binding->endpoint);
    }
}

/* A program reads its authorities once, and perhaps before the .env whose secret a rule binds. So rules count too. */
static GHashTable *hosts_to_vouch_for(const Lending *lending, const Policy *policy) {
    GHashTable *hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    add_bound_hosts(hosts, lending->desk.vault, policy);
    add_bound_hosts(hosts, lending->foreseen, policy);

    g_autoptr(GPtrArray) rules = policy_rules(policy);
    gint64 now = g_get_real_time();
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if (!judge_rule_binds(rule, now))
            continue;

        g_auto(SecretTarget) target = secret_target_split(rule->target);
        add_host(hosts, target.endpoint);
    }
    return hosts;
}

static void note_trust(Desk *desk, const Call *call) {
    char *program = call_program(call);
    if (!program)
        return;

    HOLD_LOCK(&tables_lock);
    g_hash_table_remove(desk->distrusting, program);
    g_hash_table_add(desk->trusting, program);
}

static char *authorities_for(Lending *lending, const Call *call) {
    g_autoptr(GHashTable) hosts = hosts_to_vouch_for(lending, call->pass.policy);
    g_autofree const char **list = (const char **)g_hash_table_get_keys_as_array(hosts, NULL);
    note_trust(&lending->desk, call);
    return lender_process_authorities(lender_jobs(lending), list);
}

/* Without a lender the file still has the user's own authorities, so that other hosts can be reached. */
int lending_open_file(Lending *lending, const Call *call, const char *path) {
    TrustFile file = trust_file_at(lending->trust, path);
    g_autofree char *authorities = authorities_for(lending, call);
    g_autofree char *content = trust_content(lending->trust, file, authorities);
    return negative_errno(tool_input(content, strlen(content)));
}

/* Connections */

static const Proxy *find_proxy(const Lending *lending, const char *endpoint) {
    for (guint i = 0; i < lending->proxies->len; i++) {
        const Proxy *proxy = &g_array_index(lending->proxies, Proxy, i);
        if (net_covers(proxy->endpoint, endpoint))
            return proxy;
    }
    return NULL;
}

static bool has_any_binding(const Lending *lending, const Policy *policy) {
    g_autoptr(GPtrArray) bindings = vault_bindings(lending->desk.vault, policy);
    return bindings->len > 0;
}

static bool may_lead_to_binding(const Lending *lending, const Policy *policy, Crossing *crossing) {
    bool is_bound = false;
    for (char **host = crossing->hosts; *host; host++) {
        g_autofree char *endpoint = net_target(*host, crossing->port);
        const Proxy *proxy = find_proxy(lending, endpoint);
        if (proxy && proxy->lacks_password)
            notice_once("the password in %s is not lent, since a proxy shows no certificate; if the proxy wants it, "
                        "start the run with --env %s",
                        proxy->variable, proxy->variable);

        crossing->is_proxy |= proxy != NULL;
        is_bound |= desk_has_binding(&lending->desk, policy, endpoint);
    }
    return crossing->is_proxy ? has_any_binding(lending, policy) : is_bound;
}

static bool is_distrusting(const Desk *desk, const Call *call) {
    g_autofree char *program = call_program(call);
    HOLD_LOCK(&tables_lock);
    return program && g_hash_table_contains(desk->distrusting, program);
}

bool lending_wants(Lending *lending, const Call *call, Crossing *crossing) {
    return may_lead_to_binding(lending, call->pass.policy, crossing) && !is_distrusting(&lending->desk, call);
}

void lending_improve_question(const Lending *lending, Call *call) {
    if (lending)
        push_ask_in_place_of_host(lending->desk.consent->access, lending->desk.vault, call);
}

bool lending_is_open(Lending *lending) {
    if (lending->desk.connections >= MAX_CONNECTIONS) {
        notice_once("the run has %d connections open to hosts that have a secret bound, and further ones are refused; "
                    "have the program open fewer at a time",
                    MAX_CONNECTIONS);
        return false;
    }
    return lender_process_is_alive(lender_jobs(lending));
}

void lending_serve(Lending *lending, const Call *call, const Crossing *crossing, int client, Dial *dial) {
    char address[INET6_ADDRSTRLEN];
    if (IN6_IS_ADDR_V4MAPPED(&crossing->address))
        inet_ntop(AF_INET, &crossing->address.s6_addr32[3], address, sizeof address);
    else
        inet_ntop(AF_INET6, &crossing->address, address, sizeof address);

    GVariant *job = g_variant_new("(sqb)", address, crossing->port, crossing->is_proxy);
    int channel = lender_process_give(lender_jobs(lending), "Serve", job);
    if (channel < 0) {
        close(client);
        dial_free(dial);
        return;
    }
    attendant_start(&lending->desk, call, crossing, channel, client, dial);
}

/* The lender may not have said yet why a client has left, as when that one refused its certificate. */
void lending_finish(const Lending *lending) {
    if (!lending)
        return;

    gint64 deadline = g_get_monotonic_time() + CLOSING_PATIENCE;
    while (lending->desk.connections > 0 && g_get_monotonic_time() < deadline) {
        g_usleep(CLOSING_POLL_MICROSECONDS);
        g_main_context_iteration(NULL, FALSE);
    }
}
