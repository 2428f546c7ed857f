complete --keep-order --exclusive --command handrail --arguments "(HANDRAIL_COMPLETE=fish handrail -- (commandline --current-process --tokenize --cut-at-cursor) (commandline --current-token))"
