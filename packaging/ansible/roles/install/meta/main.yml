galaxy_info:
  author: The handrail contributors
  description: Install handrail from a .deb or a binary
  license: MIT OR Apache-2.0
  min_ansible_version: "2.14"
