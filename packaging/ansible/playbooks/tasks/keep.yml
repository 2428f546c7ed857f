# Keeps the pending `change` only if a new login works.
- name: Keep it, over a new connection
  when: change is reachable and change.report.status == 'pending'
  handrail.host.run:
    command: [keep, "{{ change.report.operation_id }}"]
  register: kept
  vars:
    # The shared connection outlives most lockouts, and so proves nothing.
    ansible_ssh_extra_args: "{{ hostvars[inventory_hostname].ansible_ssh_extra_args | default('') }} -S none"

- name: Stop the rollout if the host can't be reached
  when: change is unreachable or kept is unreachable
  ansible.builtin.fail:
    msg: no new connection could be made; a change that was applied will undo itself
