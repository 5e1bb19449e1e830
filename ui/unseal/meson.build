unseal_needs = [seal, wording, dependency('libsecret-1')]
unseal = declare_dependency(
  dependencies: unseal_needs,
  link_with: static_library('unseal', 'key_file.c', 'keyring.c', 'unsealer.c', dependencies: unseal_needs))
