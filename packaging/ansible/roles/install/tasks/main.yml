- name: Require one source
  ansible.builtin.assert:
    that: (handrail_package is defined) != (handrail_binary is defined)
    fail_msg: set either handrail_package or handrail_binary to a file on the controller
    quiet: true

- name: Install the package
  when: handrail_package is defined
  block:
    - name: Copy the package
      ansible.builtin.copy:
        src: "{{ handrail_package }}"
        dest: /var/cache/handrail.deb
        mode: "0644"

    # The apt module would need python3-apt on the host.
    - name: Have apt install it
      ansible.builtin.command: apt-get install --yes --no-install-recommends /var/cache/handrail.deb
      environment: { DEBIAN_FRONTEND: noninteractive, LC_ALL: C }
      register: handrail_apt
      changed_when: "'Setting up handrail' in handrail_apt.stdout"

- name: Install the binary
  when: handrail_binary is defined
  block:
    - name: Copy the binary
      ansible.builtin.copy:
        src: "{{ handrail_binary }}"
        dest: /usr/local/bin/handrail
        owner: root
        group: root
        mode: "0755"
      register: handrail_copy

    - name: Look for systemd
      ansible.builtin.stat:
        path: /run/systemd/system
      register: handrail_systemd

    - name: Recover at every boot
      when: handrail_systemd.stat.exists and not (ansible_check_mode and handrail_copy is changed)
      handrail.host.run:
        command: recover --install
