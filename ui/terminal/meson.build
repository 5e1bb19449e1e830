card = declare_dependency(link_with: static_library('card', 'card.c', dependencies: [protocol, words]))
