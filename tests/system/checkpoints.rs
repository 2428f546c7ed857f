//! Checkpoints of a host and of a lab.

use crate::support::TestHost;

/// Something of each kind, done by hand.
const HANDIWORK: &str = "iptables -A INPUT -p tcp --dport 26 -j DROP; ip6tables -t raw -F
    ipset create bad hash:ip; ipset add bad 192.0.2.1; ipset del old 192.0.2.2
    iptables -A INPUT -m set --match-set bad src -j DROP
    nft add table inet blue; nft delete table inet old
    ip link add extra up type bridge; ip address add 10.7.0.1/24 dev extra; ip link del old
    ip route add blackhole 192.0.2.9; ip rule add from 192.0.2.0/24 table 7; ip link set eth0 mtu 1400
    sysctl -q net.ipv4.ip_forward=1 net.ipv4.tcp_syncookies=0
    echo new >/etc/new.conf; chmod 600 /etc/hosts; rm -r /etc/logrotate.d; ln -sf /dev/null /etc/motd
    setfacl -m u:bin:r /etc/issue; systemctl -q enable nftables; echo new >/srv/app/conf
    echo key >>/home/bob/.ssh/authorized_keys; install -D /dev/null /root/.ssh/authorized_keys2";

fn everything(host: &TestHost) -> String {
    let network = "ipset save | sed 's/ initval.*//' | sort; ip -o -4 address | cut -d: -f2- | sort
        ip route | sed 's/linkdown //'; ip rule; ip -o link show eth0";
    host.state("/etc /home /srv/app") + &host.all_rules() + &host.setup(network)
}

fn start_fail2ban(host: &TestHost) {
    host.setup(
        "touch /var/log/auth.log
         printf '[sshd]\\nbackend=polling\\nbanaction=iptables-multiport\\n' >/etc/fail2ban/jail.local",
    );
    host.start("fail2ban-server -f", "fail2ban-client status sshd");
}

#[test]
#[ignore = "needs root: tests/run"]
fn all_comes_back_and_the_restore_can_be_rolled_back() {
    for host in TestHost::each_backend() {
        let host = host.with_sshd();
        host.setup(
            "sysctl net.ipv4.ip_forward=0; mkdir /srv/app; echo old >/srv/app/conf
             ip6tables -t raw -A PREROUTING -s fd09::1 -j DROP
             ipset create old hash:ip; ipset add old 192.0.2.2; nft add table inet old
             ip link add old up type bridge; ip address add 10.6.0.1/24 dev old
             iptables -A INPUT -p tcp --dport 22 -j ACCEPT; handrail checkpoint create a --path /srv/app",
        );
        let before = everything(&host);
        let admin = host.ssh_from_client();
        admin.run("sudo handrail checkpoint diff a").succeeds();
        host.setup(HANDIWORK);
        let after = everything(&host);
        let diff = host.run("handrail checkpoint diff a").exits(3);
        let named = "26 fd09::1 192.0.2.1 192.0.2.2 blue extra 10.7.0.1 blackhole 1400 ip_forward new.conf \
            /etc/hosts logrotate.d motd /etc/issue nftables.service /srv/app/conf /home/bob authorized_keys2";
        named.split(' ').fold(diff, |diff, word| diff.says(word));

        admin
            .run("sudo handrail -y --session s checkpoint restore a")
            .succeeds();
        assert_eq!(everything(&host), before);
        host.setup("handrail checkpoint diff a; ! test -e /root/.ssh/authorized_keys2");
        admin.run("sudo handrail -y rollback session s").succeeds();
        assert_eq!(everything(&host), after);
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn contents_are_stored_once_and_go_with_the_last_checkpoint_that_has_them() {
    let host = TestHost::new();
    let kilobytes = |script: &str| -> u32 {
        let size = format!("{{ {script}; }} >&2; du -sk /var/lib/handrail | cut -f1");
        host.setup(&size).trim().parse().unwrap()
    };
    let first = kilobytes("head -c 20M /dev/urandom >/etc/big; handrail checkpoint create a");
    let second = kilobytes("echo b >/etc/small; handrail checkpoint create b");
    assert!(first > 20_000 && second < first + 1_000, "{first} {second}");
    host.run("handrail checkpoint create b")
        .exits(2)
        .says("already");
    host.setup(
        "handrail -y checkpoint delete a; handrail -y backup prune --older-than 0s
         handrail -y history prune --older-than 0s; mv /etc/big /srv; rm /etc/small
         handrail -y checkpoint restore b; cmp /etc/big /srv/big; grep b /etc/small
         handrail -y history prune --older-than 0s",
    );
    assert!(kilobytes("handrail -y checkpoint delete b") < 5_000);
    host.run("handrail checkpoint restore b")
        .exits(2)
        .says("no checkpoint");
}

#[test]
#[ignore = "needs root: tests/run"]
fn what_daemons_maintain_and_what_expires_is_left_alone() {
    let host = TestHost::new();
    start_fail2ban(&host);
    host.setup(
        "mkdir /etc/mounted; mount -t tmpfs tmpfs /etc/mounted; fail2ban-client set sshd banip 192.0.2.5
         ipset create brief hash:ip timeout 600; ipset add brief 192.0.2.3
         nft 'add table inet t; add set inet t brief { type ipv4_addr; flags timeout; }'
         ip address add 10.5.0.9/24 dev eth0 valid_lft 600 preferred_lft 600",
    );
    host.wait_until("iptables -S | grep -q 192.0.2.5");
    host.setup("handrail checkpoint create a");
    let host = host.with_docker();
    host.setup(
        "docker run -d -p 8080:80 busybox nc -ll -p 80 -e sh -c 'echo hello'
         fail2ban-client set sshd unbanip 192.0.2.5; fail2ban-client set sshd banip 192.0.2.6
         iptables -N KUBE-FIREWALL; iptables -I INPUT -j KUBE-FIREWALL; touch /etc/mounted/file
         ipset add brief 192.0.2.4; nft 'add element inet t brief { 192.0.2.4 timeout 1h }'
         ip address del 10.5.0.9/24 dev eth0
         ip address add 10.5.0.10/24 dev eth0 valid_lft 600 preferred_lft 600
         ip route add default via 10.5.0.1 proto dhcp",
    );
    host.wait_until("iptables -S | grep -q 192.0.2.6");
    host.run("handrail checkpoint diff a").succeeds();

    let theirs =
        "iptables -S; iptables -t nat -S; ip -br address; ip route; ls /etc/mounted; ipset -n list";
    let before = host.setup(theirs);
    host.setup(
        "iptables -I INPUT -s 192.0.2.7 -j DROP; iptables -I DOCKER-USER -s 192.0.2.7 -j DROP
         handrail -y checkpoint restore a",
    );
    assert_eq!(host.setup(theirs), before);
    assert!(host.client_reaches("10.0.0.1:8080"));
}

#[test]
#[ignore = "needs root: tests/run"]
fn packages_stay_daemons_reload_and_old_secrets_are_warned_of() {
    let host = TestHost::new().with_sshd().with_carol();
    host.start("nginx", "curl -s 127.0.0.1");
    host.setup(
        "handrail checkpoint create a; dpkg -i /opt/apache2*.deb; useradd -r service; useradd eve
         echo carol:other | chpasswd; : >/home/bob/.ssh/authorized_keys
         echo 'server { listen 8080; }' >/etc/nginx/conf.d/a.conf; nginx -s reload",
    );
    host.wait_until("curl -s 127.0.0.1:8080");
    let apache = host.setup("find /etc | grep apache2 | sort");
    host.run("handrail -y checkpoint restore a")
        .succeeds()
        .says("stays: apache2")
        .says("the user service")
        .says("the old password of carol")
        .says("1 key in /home/bob/.ssh/authorized_keys");
    assert_eq!(host.setup("find /etc | grep apache2 | sort"), apache);
    host.setup("id service; ! id eve && dpkg --verify apache2 && pwck -qr; grpck -r");
    host.wait_until("! ss -Hltn sport = 8080 | grep -q .");
    host.run("handrail checkpoint diff a")
        .exits(3)
        .says("1 difference");
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_restore_that_locks_out_is_blocked() {
    let host = TestHost::new();
    host.setup("handrail checkpoint create a");
    let host = host.with_sshd();
    let admin = host.ssh_from_client();
    admin
        .run("sudo handrail -y checkpoint restore a")
        .is_blocked_with("--force=lockout");
    assert!(admin.has_access_within(10));
}

#[test]
#[ignore = "needs root: tests/run"]
fn the_timer_heals_any_lockout_and_backs_up_what_it_overwrites() {
    let host = TestHost::new().with_sshd();
    let admin = host.ssh_from_client();
    host.setup(
        "mkdir -p /srv/app/one; cd /home/alice/.ssh; mv authorized_keys /srv/app; ln -s /srv/app/authorized_keys
         ln -s one /srv/app/current; ln -s /srv/elsewhere /etc/outside",
    );
    let before = everything(&host);
    admin
        .run("sudo handrail --revert-after 6s checkpoint create a --path /srv/app/current")
        .succeeds()
        .says("with --path: /etc/outside");
    host.setup(
        "echo precious >/etc/new.conf; echo ALL: ALL >>/etc/hosts.deny; : >/home/alice/.ssh/authorized_keys
         ln -sfn two /srv/app/current
         iptables -P INPUT DROP; ip address del 10.0.0.1/24 dev eth0; kill $(cat /run/sshd.pid)",
    );
    host.wait_until("handrail status && ! test -e /etc/new.conf");
    assert!(admin.has_access_within(20));
    assert_eq!(everything(&host), before);
    host.run("handrail backup list")
        .says("/etc/new.conf")
        .says("/etc/hosts.deny");
    host.setup("grep -rq precious /var/lib/handrail/backups");
}

#[test]
#[ignore = "needs root: tests/run"]
fn handrail_goes_on_under_the_timer_and_keep_keeps_it_all() {
    let host = TestHost::new().with_sshd();
    let admin = host.ssh_from_client();
    let before = host.state("/etc");
    let work = |name: &str| {
        let script = format!(
            "h() {{ sudo handrail -y --session work \"$@\"; }}; h --revert-after 10m checkpoint create {name} &&
             sudo touch /etc/new.conf && h firewall add INPUT -s 192.0.2.1 -j DROP && h access ssh MaxAuthTries=4"
        );
        admin.run(&script).succeeds();
    };
    work("a");
    host.setup("echo ALL: ALL >/etc/hosts.deny");
    admin.run("sudo handrail keep").is_blocked_with("--force");
    let id = host.run("handrail --json status").json()["pending"][0]["operation_id"].clone();
    admin
        .run(&format!("sudo handrail -y rollback operation {id}"))
        .succeeds();
    assert_eq!(host.state("/etc"), before);
    host.setup("handrail status; handrail drift");

    work("b");
    admin.run("sudo handrail keep").succeeds();
    host.setup(
        "handrail status; handrail drift; ls /etc/new.conf; iptables -C INPUT -s 192.0.2.1 -j DROP",
    );
    admin
        .run("sudo handrail -y rollback session work")
        .succeeds();
    assert_eq!(host.state("/etc"), before);
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_lab_is_reset_between_rounds_even_after_a_restart() {
    let host = TestHost::new().with_docker();
    let inside =
        r#"inside() { nsenter -n -t "$(docker inspect -f '{{.State.Pid}}' $1)" "${@:2}"; }"#;
    let lab = |script: &str| host.setup(&format!("{inside}\n{script}"));
    let state =
        "for name in web db; do inside $name sh -c 'iptables -S; nft list tables inet; ip route
        sysctl net.ipv4.icmp_echo_ignore_all'; done";
    lab("docker network create --internal lab
         for name in web db; do
             docker run -d --name $name --network lab --label com.docker.compose.project=lab busybox sleep 600
             inside $name iptables -A INPUT -p tcp --dport 23 -j DROP
         done
         handrail checkpoint create round-0 --compose-project lab");
    let baseline = lab(state);
    lab("inside web sh -ec 'iptables -N f2b-sshd; iptables -A f2b-sshd -s 192.0.2.66 -j REJECT
             iptables -I INPUT -j f2b-sshd; nft add table inet f2b-table; ip route add blackhole 192.0.2.66
             sysctl net.ipv4.icmp_echo_ignore_all=1'
         docker restart -t0 db; iptables -A INPUT -s 192.0.2.1 -j DROP");
    let report = host
        .run("handrail --json checkpoint diff round-0")
        .exits(3)
        .json();
    let of = |target: &str, side: &str| {
        let all = report["differences"].as_array().unwrap().iter();
        String::from_iter(
            all.filter(|it| it["target"] == target)
                .map(|it| it[side].to_string()),
        )
    };
    assert!(
        of("docker:web", "added").contains("-s 192.0.2.66/32 -j REJECT"),
        "{report}"
    );
    assert!(
        of("docker:db", "removed").contains("--dport 23"),
        "{report}"
    );
    assert_eq!(of("local", "added"), "");

    host.change("checkpoint restore round-0");
    assert_eq!(lab(state), baseline);
    assert_eq!(host.rules("INPUT"), ["-s 192.0.2.1/32 -j DROP"]);

    lab("docker kill db; inside web iptables -F");
    host.run("handrail checkpoint diff round-0")
        .exits(3)
        .says("docker:db");
    host.run("handrail -y checkpoint restore round-0")
        .says("not put back: the network of docker:db");
    lab("inside web iptables -C INPUT -p tcp --dport 23 -j DROP");
}
