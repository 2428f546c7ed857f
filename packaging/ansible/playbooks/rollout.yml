# Rolls a plan out so that even a lockout that nobody foresaw heals itself:
#
#     ansible-playbook -i hosts handrail.host.rollout -e handrail_plan=$PWD/host.plan
- name: Roll a plan out
  hosts: "{{ handrail_hosts | default('all') }}"
  serial: "{{ handrail_batches | default([1, '25%']) }}"
  any_errors_fatal: true
  # An unreachable host would not stop the next batch, so the last task makes it a failure.
  ignore_unreachable: true
  gather_facts: false
  become: true
  tasks:
    - name: Apply the plan, to be undone unless it is kept
      handrail.host.run:
        plan: "{{ lookup('ansible.builtin.file', handrail_plan) }}"
        revert_after: "{{ handrail_revert_after | default('5m') }}"
        force: "{{ handrail_force | default([]) }}"
      register: change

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
