# Runs any role under a checkpoint's timer, so that a host which it locks out heals itself:
#
#     ansible-playbook -i hosts handrail.host.guarded_role -e handrail_role=my_role
- name: Run a role under a timer
  hosts: "{{ handrail_hosts | default('all') }}"
  serial: "{{ handrail_batches | default([1, '25%']) }}"
  max_fail_percentage: 0
  become: true
  tasks:
    - name: Drop the checkpoint of the run before
      handrail.host.checkpoint: { name: before-role, state: absent }

    - name: Record the host, which goes back to this unless the role's work is kept
      when: not ansible_check_mode
      handrail.host.checkpoint:
        name: before-role
        paths: "{{ handrail_paths | default([]) }}"
        revert_after: "{{ handrail_revert_after | default('15m') }}"
        reason: "the role {{ handrail_role }}"
      register: change

    - name: Run the role
      ansible.builtin.include_role:
        name: "{{ handrail_role }}"

    # A handler that restarts sshd has to run before the new login, not after it.
    - ansible.builtin.meta: flush_handlers

    - ansible.builtin.import_tasks: tasks/keep.yml
      when: not ansible_check_mode
      ignore_unreachable: true
