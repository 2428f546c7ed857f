namespace: handrail
name: host
version: 0.1.0
description: Install handrail, and roll changes out so that a lockout heals itself
readme: README.md
authors: [The handrail contributors]
license: [MIT, Apache-2.0]
build_ignore: [ruff.toml]
tags: [security, linux, firewall]
