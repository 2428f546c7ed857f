//! The Ansible collection, with real ansible-core, over real sshd, on three containers.

use crate::support::TestHost;

/// Each container has its own /etc, firewall and sshd, and the host's programs.
const FLEET: &str = r#"
    ansible-galaxy collection build /srv/source/packaging/ansible
    ansible-galaxy collection install handrail-host-*.tar.gz
    strip -o /root/handrail /usr/local/bin/handrail
    mkdir -p image/{run/sshd,var/lib,root,usr}; mkdir -m 1777 image/tmp
    cp -a /etc /home /bin /sbin /lib /lib64 image
    tar -C image -c . | docker import - node
    docker network create --internal --subnet 10.9.0.0/24 lab
    for number in 1 2 3 4; do
        docker run -d --name n$number --net lab --ip 10.9.0.1$number \
            --cap-add NET_ADMIN --cap-add SYS_PTRACE \
            -v /usr:/usr:ro --tmpfs /usr/local/bin:exec,mode=755 node /usr/sbin/sshd -D -o UseDNS=no
        echo "n$number ansible_host=10.9.0.1$number" >>hosts
    done
    printf '%s\n' '[defaults]' inventory=hosts remote_user=alice private_key_file=key \
        host_key_checking=false timeout=8 interpreter_python=/usr/bin/python3 \
        '[ssh_connection]' pipelining=true >ansible.cfg
    echo '[{hosts: all, become: true, gather_facts: false, roles: [handrail.host.install]}]' \
        >install.yml
    ansible-playbook install.yml -e handrail_binary=/root/handrail
"#;

const TASKS: &str = r#"
- hosts: n1
  become: true
  gather_facts: false
  tasks:
    - handrail.host.run: { command: "harden banner --text '$HOME ~ is ours'" }
    - handrail.host.run: { command: [firewall, add, INPUT, -p, tcp, --dport, 9, -j, DROP] }
    - handrail.host.run: { command: history sessions }
"#;

#[test]
#[ignore = "needs root: tests/run"]
fn a_rollout_stops_at_the_first_failure_and_a_lockout_heals_itself() {
    let host = TestHost::with_source().with_sshd().with_docker();
    host.setup(FLEET);
    let on = |node: &str, command: &str| host.run(&format!("docker exec {node} {command}"));

    host.write("tasks.yml", TASKS);
    host.run("ansible-playbook tasks.yml --check --diff")
        .succeeds()
        .says("+$HOME ~ is ours")
        .says("sudo iptables -t filter -I INPUT")
        .says("changed=2");
    on("n1", "iptables -S").does_not_say("DROP");
    host.run("ansible-playbook tasks.yml")
        .succeeds()
        .says("ok=3    changed=2");
    host.run("ansible-playbook tasks.yml")
        .succeeds()
        .says("ok=3    changed=0");
    let sessions = on("n1", "handrail --json history sessions").json();
    assert_eq!(
        sessions["sessions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|session| &session["undoable"])
            .collect::<Vec<_>>(),
        [0, 2, 0]
    );

    // Only n1 lets new SSH connections in ahead of the plan's rule. The shared one would outlive it
    // anywhere.
    host.write(
        "plan",
        "harden umask 027\nfirewall add INPUT --append -p tcp -j DROP -- --syn\n",
    );
    on("n1", "iptables -A INPUT -p tcp --dport 22 -j ACCEPT").succeeds();
    let rollout = |options: &str| {
        host.run(&format!(
            "ansible-playbook handrail.host.rollout -e handrail_plan=/root/plan -e \
             handrail_batches=1 {options}"
        ))
    };

    rollout("")
        .exits(2)
        .says("fatal: [n2]")
        .says("your SSH connection")
        .does_not_say("[n3]");
    on("n1", "handrail --json history --limit 1").says(r#""status": "applied""#);
    on("n2", "iptables -S").does_not_say("DROP");

    let mask = host.setup("ssh -i key -o BatchMode=yes alice@10.9.0.13 umask");
    assert!(["0022\n", "0002\n"].contains(&mask.as_str()), "{mask}");
    rollout("--limit n3,n4 -e handrail_force=lockout -e handrail_revert_after=25s")
        .exits(2)
        .says("fatal: [n3]: UNREACHABLE")
        .does_not_say("[n4]");
    host.wait_until("docker exec n3 handrail history | grep -q 'revert timer  *applied'");
    host.run("ssh -i key -o BatchMode=yes alice@10.9.0.13 'umask; sudo iptables -S'")
        .succeeds()
        .says(&mask)
        .does_not_say("DROP");
}

const MODULES: &str = r#"
- hosts: all
  become: true
  gather_facts: false
  tasks:
    - handrail.host.checkpoint: { name: first, paths: [/srv] }
    - handrail.host.guard: { command: "sh -c 'echo $0 >/srv/guarded' '$HOME'" }
    - handrail.host.edit: { path: /etc/sudoers.d/ops, content: "bob ALL=(ALL) /usr/bin/id\n" }
    - handrail.host.edit: { path: /srv/bare, content: "no newline" }
"#;

#[test]
#[ignore = "needs root: tests/run"]
fn guard_edit_and_checkpoint_are_modules_and_any_role_runs_under_a_timer() {
    let host = TestHost::with_source().with_plain_sshd();
    host.setup(
        r#"ansible-galaxy collection install /srv/source/packaging/ansible
           printf '%s\n' '[defaults]' remote_user=alice private_key_file=key host_key_checking=false timeout=8 \
               interpreter_python=/usr/bin/python3 roles_path=/root/roles '[ssh_connection]' pipelining=true \
               >ansible.cfg
           mkdir -p roles/{good,bad}/tasks
           echo '[{copy: {dest: /etc/by-role, content: a}}]' >roles/good/tasks/main.yml
           echo '[{command: iptables -A INPUT -p tcp --syn -j REJECT}]' >roles/bad/tasks/main.yml"#,
    );
    let play = |words: &str| {
        host.run(&format!(
            "ip netns exec client ansible-playbook -i 10.0.0.1, {words}"
        ))
    };
    host.write("tasks.yml", MODULES);
    play("tasks.yml").succeeds().says("ok=4    changed=4");
    assert_eq!(
        host.setup("cat /srv/guarded /srv/bare"),
        "$HOME\nno newline"
    );
    assert_eq!(
        host.run("handrail --json history sessions").json()["sessions"][0]["operations"],
        4
    );
    host.write("tasks.yml", &MODULES.replace("ALL=(ALL)", "ALL=(("));
    play("tasks.yml")
        .exits(2)
        .says("ok=2    changed=0")
        .says("syntax error");

    let role = "handrail.host.guarded_role -e handrail_revert_after=25s -e handrail_role";
    play(&format!("{role}=good")).succeeds();
    assert_eq!(host.statuses()[0], "applied");
    play(&format!("{role}=bad"))
        .exits(2)
        .says("UNREACHABLE")
        .says("will undo itself");
    host.wait_until("! iptables -S | grep -q REJECT");
    host.setup("test -e /etc/by-role");
}
