# Rolls a plan out so that even a lockout that nobody foresaw heals itself:
#
#     ansible-playbook -i hosts handrail.host.rollout -e handrail_plan=$PWD/host.plan
- name: Roll a plan out
  hosts: "{{ handrail_hosts | default('all') }}"
  serial: "{{ handrail_batches | default([1, '25%']) }}"
  max_fail_percentage: 0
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

    - ansible.builtin.import_tasks: tasks/keep.yml
