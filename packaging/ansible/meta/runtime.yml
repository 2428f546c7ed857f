requires_ansible: ">=2.14"
# Each module gets its play's session from the same action.
plugin_routing:
  action:
    guard: { redirect: handrail.host.run }
    edit: { redirect: handrail.host.run }
    checkpoint: { redirect: handrail.host.run }
