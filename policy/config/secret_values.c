#include "policy/config/secret_values.h"

#include "policy/rules/secrets.h"

static bool path_exists(const char *path) {
    return access(path, F_OK) == 0;
}

GStrv secrets_values(char *const *environment) {
    return secrets_collect_values(environment, path_exists);
}
