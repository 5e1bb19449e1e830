secrets_sources += files('channel.c')

# All that works on buffers alone, which the unit tests and the fuzz targets link too.
lender_needs = [wording, dependency('jansson')]
lender = declare_dependency(
  dependencies: lender_needs,
  link_with: static_library('lender', 'body.c', 'conversation.c', 'credential.c', 'graphql.c', 'hello.c', 'http.c',
    'purpose.c', 'reply.c', 'request.c', 'scrub.c', dependencies: lender_needs))

executable('askfirst-lender', 'authority.c', 'calls.c', 'certificate.c', 'channel.c', 'connection.c', 'main.c',
  'stream.c', 'tls.c', 'tunnel.c',
  dependencies: [lender, dependency('gnutls', version: '>= 3.7')], install: true, install_dir: helper_dir)
