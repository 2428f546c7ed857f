# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_handrail_global_optspecs
    string join \n n/dry-run no-dry-run y/yes force= strict revert-after= protect= on= json session= state-dir= h/help V/version
end

function __fish_handrail_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_handrail_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_handrail_using_subcommand
    set -l cmd (__fish_handrail_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c handrail -n "__fish_handrail_needs_command" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_needs_command" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_needs_command" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_needs_command" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_needs_command" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_needs_command" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_needs_command" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_needs_command" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_needs_command" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_needs_command" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_needs_command" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_needs_command" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_needs_command" -s V -l version -d 'Print version'
complete -c handrail -n "__fish_handrail_needs_command" -f -a "firewall" -d 'List, trace and change firewall rules'
complete -c handrail -n "__fish_handrail_needs_command" -f -a "harden" -d 'Change kernel settings, services, permissions and audit rules'
complete -c handrail -n "__fish_handrail_needs_command" -f -a "pam" -d 'Check and change PAM without locking anyone out'
complete -c handrail -n "__fish_handrail_needs_command" -f -a "access" -d 'Change SSH, password ageing and shells without locking yourself out'
complete -c handrail -n "__fish_handrail_needs_command" -f -a "network" -d 'Set up a tunnel, fence a service in, or make certificates for mutual TLS'
complete -c handrail -n "__fish_handrail_needs_command" -f -a "container" -d 'Confine containers, or let a user run them without root'
complete -c handrail -n "__fish_handrail_needs_command" -f -a "compliance" -d 'Check how well this host is hardened, and write a plan that fixes the rest'
complete -c handrail -n "__fish_handrail_needs_command" -f -a "apply" -d 'Make all the changes in a plan file, or none of them'
complete -c handrail -n "__fish_handrail_needs_command" -f -a "schedule" -d 'Run `compliance check` or `continuity-audit` again and again, and keep its reports'
complete -c handrail -n "__fish_handrail_needs_command" -f -a "backup" -d 'Make, check and restore backups of files'
complete -c handrail -n "__fish_handrail_needs_command" -f -a "continuity-audit" -d 'Lift the bans that shut a lab\'s attack machine out altogether, and leave port bans'
complete -c handrail -n "__fish_handrail_needs_command" -f -a "active-response" -d 'Stand in for Wazuh\'s firewall-drop, and never ban a whitelisted address'
complete -c handrail -n "__fish_handrail_needs_command" -f -a "addon" -d 'Audit MCP add-ons before they run'
complete -c handrail -n "__fish_handrail_needs_command" -f -a "cmdfilter" -d 'Keep commands that hang a console away from lab devices'
complete -c handrail -n "__fish_handrail_needs_command" -f -a "safeguard" -d 'See which running applications a change may affect'
complete -c handrail -n "__fish_handrail_needs_command" -f -a "status" -d 'Show the changes that wait for `keep` or for `recover`'
complete -c handrail -n "__fish_handrail_needs_command" -f -a "keep" -d 'Keep a change that was made with --revert-after'
complete -c handrail -n "__fish_handrail_needs_command" -f -a "history" -d 'Show what was done, and what was only tried'
complete -c handrail -n "__fish_handrail_needs_command" -f -a "rollback" -d 'Take changes back'
complete -c handrail -n "__fish_handrail_needs_command" -f -a "recover" -d 'Take back what a kill or a power cut interrupted, and pending changes whose timer is gone'
complete -c handrail -n "__fish_handrail_needs_command" -f -a "import" -d 'Take in another tool\'s history and backups'
complete -c handrail -n "__fish_handrail_needs_command" -f -a "revert-timer"
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and not __fish_seen_subcommand_from list trace add delete policy chain save restore persist ufw nft" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and not __fish_seen_subcommand_from list trace add delete policy chain save restore persist ufw nft" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and not __fish_seen_subcommand_from list trace add delete policy chain save restore persist ufw nft" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and not __fish_seen_subcommand_from list trace add delete policy chain save restore persist ufw nft" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and not __fish_seen_subcommand_from list trace add delete policy chain save restore persist ufw nft" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and not __fish_seen_subcommand_from list trace add delete policy chain save restore persist ufw nft" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and not __fish_seen_subcommand_from list trace add delete policy chain save restore persist ufw nft" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and not __fish_seen_subcommand_from list trace add delete policy chain save restore persist ufw nft" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and not __fish_seen_subcommand_from list trace add delete policy chain save restore persist ufw nft" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and not __fish_seen_subcommand_from list trace add delete policy chain save restore persist ufw nft" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and not __fish_seen_subcommand_from list trace add delete policy chain save restore persist ufw nft" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and not __fish_seen_subcommand_from list trace add delete policy chain save restore persist ufw nft" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and not __fish_seen_subcommand_from list trace add delete policy chain save restore persist ufw nft" -f -a "list" -d 'Show a table\'s rules, with their numbers'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and not __fish_seen_subcommand_from list trace add delete policy chain save restore persist ufw nft" -f -a "trace" -d 'Say whether a new connection works, and show the rules that it meets'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and not __fish_seen_subcommand_from list trace add delete policy chain save restore persist ufw nft" -f -a "add" -d 'Add a rule, first in its chain unless told otherwise'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and not __fish_seen_subcommand_from list trace add delete policy chain save restore persist ufw nft" -f -a "delete" -d 'Delete a rule, by its number or by its flags'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and not __fish_seen_subcommand_from list trace add delete policy chain save restore persist ufw nft" -f -a "policy" -d 'Set what a built-in chain does when no rule matches'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and not __fish_seen_subcommand_from list trace add delete policy chain save restore persist ufw nft" -f -a "chain" -d 'Create or delete a chain of your own'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and not __fish_seen_subcommand_from list trace add delete policy chain save restore persist ufw nft" -f -a "save" -d 'Save iptables\' live rules to a file, or print them'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and not __fish_seen_subcommand_from list trace add delete policy chain save restore persist ufw nft" -f -a "restore" -d 'Replace iptables\' tables with those in a saved file'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and not __fish_seen_subcommand_from list trace add delete policy chain save restore persist ufw nft" -f -a "persist" -d 'Make the live rules load at boot, by the distribution\'s own mechanism'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and not __fish_seen_subcommand_from list trace add delete policy chain save restore persist ufw nft" -f -a "ufw" -d 'Run a ufw command, with the same checks and an exact undo'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and not __fish_seen_subcommand_from list trace add delete policy chain save restore persist ufw nft" -f -a "nft" -d 'Load an nftables file'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from list" -s t -l table -d 'filter, nat, mangle, raw or security' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from list" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from list" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from list" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from list" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from list" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from list" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from list" -s 6 -l ipv6 -d 'Use the IPv6 rules; an IPv6 address in a rule implies it'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from list" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from list" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from list" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from list" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from list" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from list" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from trace" -s s -l src -d 'The client\'s address' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from trace" -s d -l dst -d 'The address that it connects to [default: this host\'s, as the client sees it]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from trace" -s p -l proto -d 'tcp or udp' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from trace" -l dport -d 'The port that it connects to, by number or name' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from trace" -l sport -d 'The client\'s port [default: 54321]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from trace" -s i -l in-interface -d 'Where it comes in [default: by the route to the client]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from trace" -l ruleset -d 'Read the output of iptables-save, iptables -S or nft -j list ruleset instead; needs no root' -r -F
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from trace" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from trace" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from trace" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from trace" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from trace" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from trace" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from trace" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from trace" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from trace" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from trace" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from trace" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from trace" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from add" -s t -l table -d 'filter, nat, mangle, raw or security' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from add" -l position -d 'Make it rule number N' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from add" -s p -l protocol -d 'tcp, udp, icmp, icmpv6, all, or another name or number' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from add" -s s -l source -d 'An address or network; a comma-separated list makes a rule for each' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from add" -s d -l destination -d 'An address or network, or a list of them' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from add" -s i -l in-interface -d 'The interface that packets come in on; eth+ is all that start with eth' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from add" -s o -l out-interface -d 'The interface that packets leave by' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from add" -l sport -d 'Source ports, written like --dport' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from add" -l dport -d 'Destination ports: 22, 8000:8100, 80,443 or https' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from add" -s j -l jump -d 'ACCEPT, DROP, REJECT, another target, or a chain' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from add" -l comment -d 'One line of text, up to 255 bytes; write --comment=-x if it starts with a dash' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from add" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from add" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from add" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from add" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from add" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from add" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from add" -s 6 -l ipv6 -d 'Use the IPv6 rules; an IPv6 address in a rule implies it'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from add" -l append -d 'Put it last'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from add" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from add" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from add" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from add" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from add" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from add" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from delete" -s t -l table -d 'filter, nat, mangle, raw or security' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from delete" -s p -l protocol -d 'tcp, udp, icmp, icmpv6, all, or another name or number' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from delete" -s s -l source -d 'An address or network; a comma-separated list makes a rule for each' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from delete" -s d -l destination -d 'An address or network, or a list of them' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from delete" -s i -l in-interface -d 'The interface that packets come in on; eth+ is all that start with eth' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from delete" -s o -l out-interface -d 'The interface that packets leave by' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from delete" -l sport -d 'Source ports, written like --dport' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from delete" -l dport -d 'Destination ports: 22, 8000:8100, 80,443 or https' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from delete" -s j -l jump -d 'ACCEPT, DROP, REJECT, another target, or a chain' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from delete" -l comment -d 'One line of text, up to 255 bytes; write --comment=-x if it starts with a dash' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from delete" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from delete" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from delete" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from delete" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from delete" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from delete" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from delete" -s 6 -l ipv6 -d 'Use the IPv6 rules; an IPv6 address in a rule implies it'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from delete" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from delete" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from delete" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from delete" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from delete" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from delete" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from policy" -s t -l table -d 'filter, nat, mangle, raw or security' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from policy" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from policy" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from policy" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from policy" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from policy" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from policy" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from policy" -s 6 -l ipv6 -d 'Use the IPv6 rules; an IPv6 address in a rule implies it'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from policy" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from policy" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from policy" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from policy" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from policy" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from policy" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from chain" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from chain" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from chain" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from chain" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from chain" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from chain" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from chain" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from chain" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from chain" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from chain" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from chain" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from chain" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from chain" -f -a "create" -d 'Create an empty chain'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from chain" -f -a "delete" -d 'Delete a chain that is empty and that no rule jumps to'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from save" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from save" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from save" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from save" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from save" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from save" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from save" -s 6 -l ipv6 -d 'Save the IPv6 rules; a name that ends in .v6 implies it'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from save" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from save" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from save" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from save" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from save" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from save" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from restore" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from restore" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from restore" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from restore" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from restore" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from restore" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from restore" -s 6 -l ipv6 -d 'They are IPv6 rules, for a file that doesn\'t show it'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from restore" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from restore" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from restore" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from restore" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from restore" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from restore" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from persist" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from persist" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from persist" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from persist" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from persist" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from persist" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from persist" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from persist" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from persist" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from persist" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from persist" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from persist" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from ufw" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from ufw" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from ufw" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from ufw" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from ufw" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from ufw" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from ufw" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from ufw" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from ufw" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from ufw" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from ufw" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from ufw" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from nft" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from nft" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from nft" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from nft" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from nft" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from nft" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from nft" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from nft" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from nft" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from nft" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from nft" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand firewall; and __fish_seen_subcommand_from nft" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and not __fish_seen_subcommand_from sysctl service permissions umask coredump banner bootloader systemd cron tmp auditd" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and not __fish_seen_subcommand_from sysctl service permissions umask coredump banner bootloader systemd cron tmp auditd" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and not __fish_seen_subcommand_from sysctl service permissions umask coredump banner bootloader systemd cron tmp auditd" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and not __fish_seen_subcommand_from sysctl service permissions umask coredump banner bootloader systemd cron tmp auditd" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and not __fish_seen_subcommand_from sysctl service permissions umask coredump banner bootloader systemd cron tmp auditd" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and not __fish_seen_subcommand_from sysctl service permissions umask coredump banner bootloader systemd cron tmp auditd" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand harden; and not __fish_seen_subcommand_from sysctl service permissions umask coredump banner bootloader systemd cron tmp auditd" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and not __fish_seen_subcommand_from sysctl service permissions umask coredump banner bootloader systemd cron tmp auditd" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and not __fish_seen_subcommand_from sysctl service permissions umask coredump banner bootloader systemd cron tmp auditd" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and not __fish_seen_subcommand_from sysctl service permissions umask coredump banner bootloader systemd cron tmp auditd" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and not __fish_seen_subcommand_from sysctl service permissions umask coredump banner bootloader systemd cron tmp auditd" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and not __fish_seen_subcommand_from sysctl service permissions umask coredump banner bootloader systemd cron tmp auditd" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and not __fish_seen_subcommand_from sysctl service permissions umask coredump banner bootloader systemd cron tmp auditd" -f -a "sysctl" -d 'Set kernel settings: all of them, or none'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and not __fish_seen_subcommand_from sysctl service permissions umask coredump banner bootloader systemd cron tmp auditd" -f -a "service" -d 'Start, stop, enable, disable or mask a systemd unit'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and not __fish_seen_subcommand_from sysctl service permissions umask coredump banner bootloader systemd cron tmp auditd" -f -a "permissions" -d 'Set a file\'s mode and owner, or tighten those of the account, SSH and cron files'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and not __fish_seen_subcommand_from sysctl service permissions umask coredump banner bootloader systemd cron tmp auditd" -f -a "umask" -d 'Set the umask that logins start with'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and not __fish_seen_subcommand_from sysctl service permissions umask coredump banner bootloader systemd cron tmp auditd" -f -a "coredump" -d 'Turn core dumps off: in limits, the kernel and systemd'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and not __fish_seen_subcommand_from sysctl service permissions umask coredump banner bootloader systemd cron tmp auditd" -f -a "banner" -d 'Set the notice at the console, in SSH and after a login'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and not __fish_seen_subcommand_from sysctl service permissions umask coredump banner bootloader systemd cron tmp auditd" -f -a "bootloader" -d 'Add and remove kernel parameters, from the next boot'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and not __fish_seen_subcommand_from sysctl service permissions umask coredump banner bootloader systemd cron tmp auditd" -f -a "systemd" -d 'Sandbox a service, and take that back if it doesn\'t stay up'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and not __fish_seen_subcommand_from sysctl service permissions umask coredump banner bootloader systemd cron tmp auditd" -f -a "cron" -d 'Let only some users use crontab and at'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and not __fish_seen_subcommand_from sysctl service permissions umask coredump banner bootloader systemd cron tmp auditd" -f -a "tmp" -d 'Mount /tmp and /dev/shm nodev, nosuid and noexec, now and at boot'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and not __fish_seen_subcommand_from sysctl service permissions umask coredump banner bootloader systemd cron tmp auditd" -f -a "auditd" -d 'List and change audit rules, live and at boot'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from sysctl" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from sysctl" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from sysctl" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from sysctl" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from sysctl" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from sysctl" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from sysctl" -l persist -d 'Also set them at every boot'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from sysctl" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from sysctl" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from sysctl" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from sysctl" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from sysctl" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from sysctl" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from service" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from service" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from service" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from service" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from service" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from service" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from service" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from service" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from service" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from service" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from service" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from service" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from permissions" -l mode -d 'As chmod takes it: 640, or u=rwX,go-w' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from permissions" -l owner -d 'A user\'s name or number' -r -f -a "(__fish_complete_users)"
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from permissions" -l group -d 'A group\'s name or number' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from permissions" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from permissions" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from permissions" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from permissions" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from permissions" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from permissions" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from permissions" -s R -l recursive -d 'Also all that is in the folder, except links and other mounts'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from permissions" -l baseline -d 'Take from the account, SSH and cron files whatever rights they shouldn\'t give'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from permissions" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from permissions" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from permissions" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from permissions" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from permissions" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from permissions" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from umask" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from umask" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from umask" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from umask" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from umask" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from umask" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from umask" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from umask" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from umask" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from umask" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from umask" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from umask" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from coredump" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from coredump" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from coredump" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from coredump" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from coredump" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from coredump" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from coredump" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from coredump" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from coredump" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from coredump" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from coredump" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from coredump" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from banner" -l text -d 'The notice' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from banner" -l file -d 'Take it from this file' -r -F
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from banner" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from banner" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from banner" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from banner" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from banner" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from banner" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from banner" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from banner" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from banner" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from banner" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from banner" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from banner" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from bootloader" -l add -d 'NAME or NAME=VALUE; it replaces another value of that name' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from bootloader" -l remove -d 'NAME=VALUE, or NAME for each of its values' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from bootloader" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from bootloader" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from bootloader" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from bootloader" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from bootloader" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from bootloader" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from bootloader" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from bootloader" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from bootloader" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from bootloader" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from bootloader" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from bootloader" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from systemd" -l level -d 'strict also makes every folder read-only, and filters system calls' -r -f -a "basic\t''
strict\t''"
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from systemd" -l writable -d 'A folder that it may still write to' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from systemd" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from systemd" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from systemd" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from systemd" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from systemd" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from systemd" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from systemd" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from systemd" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from systemd" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from systemd" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from systemd" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from systemd" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from cron" -l allow -d 'All who may; root always can' -r -f -a "(__fish_complete_users)"
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from cron" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from cron" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from cron" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from cron" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from cron" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from cron" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from cron" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from cron" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from cron" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from cron" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from cron" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from cron" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from tmp" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from tmp" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from tmp" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from tmp" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from tmp" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from tmp" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from tmp" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from tmp" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from tmp" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from tmp" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from tmp" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from tmp" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from auditd" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from auditd" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from auditd" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from auditd" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from auditd" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from auditd" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from auditd" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from auditd" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from auditd" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from auditd" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from auditd" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from auditd" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from auditd" -f -a "list" -d 'Show the rules, and which of them last past a boot'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from auditd" -f -a "add" -d 'Add a rule'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from auditd" -f -a "delete" -d 'Delete a rule, or all that have a key'
complete -c handrail -n "__fish_handrail_using_subcommand harden; and __fish_seen_subcommand_from auditd" -f -a "baseline" -d 'Add rules for the CIS topics: time, identity, privilege, logins, files, mounts and modules'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and not __fish_seen_subcommand_from check faillock pwquality edit" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and not __fish_seen_subcommand_from check faillock pwquality edit" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and not __fish_seen_subcommand_from check faillock pwquality edit" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and not __fish_seen_subcommand_from check faillock pwquality edit" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and not __fish_seen_subcommand_from check faillock pwquality edit" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and not __fish_seen_subcommand_from check faillock pwquality edit" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand pam; and not __fish_seen_subcommand_from check faillock pwquality edit" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and not __fish_seen_subcommand_from check faillock pwquality edit" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and not __fish_seen_subcommand_from check faillock pwquality edit" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and not __fish_seen_subcommand_from check faillock pwquality edit" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and not __fish_seen_subcommand_from check faillock pwquality edit" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and not __fish_seen_subcommand_from check faillock pwquality edit" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and not __fish_seen_subcommand_from check faillock pwquality edit" -f -a "check" -d 'Say whether the right password gets in, and whether a wrong one does'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and not __fish_seen_subcommand_from check faillock pwquality edit" -f -a "faillock" -d 'Lock an account for a while after wrong passwords'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and not __fish_seen_subcommand_from check faillock pwquality edit" -f -a "pwquality" -d 'Set the rules for new passwords'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and not __fish_seen_subcommand_from check faillock pwquality edit" -f -a "edit" -d 'Edit a copy of a PAM file, and put it in place only if it passes the checks'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from check" -l dir -d 'A folder to check in place of /etc/pam.d, with this host\'s modules' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from check" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from check" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from check" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from check" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from check" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from check" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from check" -l explain -d 'Show the walk through each stack'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from check" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from check" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from check" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from check" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from check" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from check" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from faillock" -l deny -d 'After this many in a row [pam_faillock\'s default: 3]' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from faillock" -l unlock-time -d 'For this long [pam_faillock\'s default: 600]' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from faillock" -l fail-interval -d 'If they come within this time [pam_faillock\'s default: 900]' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from faillock" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from faillock" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from faillock" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from faillock" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from faillock" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from faillock" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from faillock" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from faillock" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from faillock" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from faillock" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from faillock" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from faillock" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from pwquality" -l minlen -d 'The least length' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from pwquality" -l retry -d 'Tries at choosing one' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from pwquality" -l minclass -d 'The least number of kinds of character' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from pwquality" -l maxrepeat -d 'The longest run of one character' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from pwquality" -l difok -d 'How many characters must differ from the old password' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from pwquality" -l dcredit -d 'The credit for digits' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from pwquality" -l ucredit -d 'The credit for upper-case letters' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from pwquality" -l lcredit -d 'The credit for lower-case letters' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from pwquality" -l ocredit -d 'The credit for other characters' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from pwquality" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from pwquality" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from pwquality" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from pwquality" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from pwquality" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from pwquality" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from pwquality" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from pwquality" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from pwquality" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from pwquality" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from pwquality" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from pwquality" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from edit" -l from -d 'Take the new text from this file' -r -F
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from edit" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from edit" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from edit" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from edit" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from edit" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from edit" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from edit" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from edit" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from edit" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from edit" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from edit" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand pam; and __fish_seen_subcommand_from edit" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand access; and not __fish_seen_subcommand_from ssh password-policy shell" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand access; and not __fish_seen_subcommand_from ssh password-policy shell" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand access; and not __fish_seen_subcommand_from ssh password-policy shell" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand access; and not __fish_seen_subcommand_from ssh password-policy shell" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand access; and not __fish_seen_subcommand_from ssh password-policy shell" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand access; and not __fish_seen_subcommand_from ssh password-policy shell" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand access; and not __fish_seen_subcommand_from ssh password-policy shell" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand access; and not __fish_seen_subcommand_from ssh password-policy shell" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand access; and not __fish_seen_subcommand_from ssh password-policy shell" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand access; and not __fish_seen_subcommand_from ssh password-policy shell" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand access; and not __fish_seen_subcommand_from ssh password-policy shell" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand access; and not __fish_seen_subcommand_from ssh password-policy shell" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand access; and not __fish_seen_subcommand_from ssh password-policy shell" -f -a "ssh" -d 'Set sshd\'s options where they take effect, and reload it'
complete -c handrail -n "__fish_handrail_using_subcommand access; and not __fish_seen_subcommand_from ssh password-policy shell" -f -a "password-policy" -d 'Set password ageing and the hash method, for new accounts or for one user'
complete -c handrail -n "__fish_handrail_using_subcommand access; and not __fish_seen_subcommand_from ssh password-policy shell" -f -a "shell" -d 'Take an account\'s shell away, or give it another'
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from ssh" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from ssh" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from ssh" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from ssh" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from ssh" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from ssh" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from ssh" -l baseline -d 'Keys only, no root, and tighter limits; settings given too win'
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from ssh" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from ssh" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from ssh" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from ssh" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from ssh" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from ssh" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from password-policy" -l user -d 'Change this account, and not the defaults' -r -f -a "(__fish_complete_users)"
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from password-policy" -l max-days -d 'How long a password lasts, or never' -r
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from password-policy" -l min-days -d 'How soon it may be changed again' -r
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from password-policy" -l warn-days -d 'How long before its end the user is warned' -r
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from password-policy" -l inactive-days -d 'How long after its end it can still be changed' -r
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from password-policy" -l expire -d 'The day on which the account ends, or never' -r
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from password-policy" -l hash-method -d 'How new passwords are hashed' -r -f -a "yescrypt\t''
sha512\t''
sha256\t''"
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from password-policy" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from password-policy" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from password-policy" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from password-policy" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from password-policy" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from password-policy" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from password-policy" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from password-policy" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from password-policy" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from password-policy" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from password-policy" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from password-policy" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from shell" -l shell -d 'The new shell [default: nologin]' -r -F
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from shell" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from shell" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from shell" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from shell" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from shell" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from shell" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from shell" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from shell" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from shell" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from shell" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from shell" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand access; and __fish_seen_subcommand_from shell" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand network; and not __fish_seen_subcommand_from wireguard segment mtls" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and not __fish_seen_subcommand_from wireguard segment mtls" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and not __fish_seen_subcommand_from wireguard segment mtls" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and not __fish_seen_subcommand_from wireguard segment mtls" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and not __fish_seen_subcommand_from wireguard segment mtls" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and not __fish_seen_subcommand_from wireguard segment mtls" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand network; and not __fish_seen_subcommand_from wireguard segment mtls" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand network; and not __fish_seen_subcommand_from wireguard segment mtls" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand network; and not __fish_seen_subcommand_from wireguard segment mtls" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand network; and not __fish_seen_subcommand_from wireguard segment mtls" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand network; and not __fish_seen_subcommand_from wireguard segment mtls" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand network; and not __fish_seen_subcommand_from wireguard segment mtls" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand network; and not __fish_seen_subcommand_from wireguard segment mtls" -f -a "wireguard" -d 'Make or change a WireGuard interface, now and at boot'
complete -c handrail -n "__fish_handrail_using_subcommand network; and not __fish_seen_subcommand_from wireguard segment mtls" -f -a "segment" -d 'Let only some sources reach a service\'s ports, those that Docker publishes too'
complete -c handrail -n "__fish_handrail_using_subcommand network; and not __fish_seen_subcommand_from wireguard segment mtls" -f -a "mtls" -d 'Make a CA, server and client certificates, and nginx\'s settings for them'
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from wireguard" -l address -d 'This host\'s address in the tunnel, with its network\'s length' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from wireguard" -l port -d 'The UDP port to listen on [default: any]' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from wireguard" -l peer -d 'Add or change a peer: KEY,allow=NETWORK[,allow=…][,endpoint=HOST:PORT][,keepalive=SECONDS]' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from wireguard" -l remove-peer -d 'Remove the peer with this public key' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from wireguard" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from wireguard" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from wireguard" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from wireguard" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from wireguard" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from wireguard" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from wireguard" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from wireguard" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from wireguard" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from wireguard" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from wireguard" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from wireguard" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from segment" -l port -d 'As the outside sees it: 5432, or 53/udp' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from segment" -l allow -d 'An address or network; this host itself always may' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from segment" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from segment" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from segment" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from segment" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from segment" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from segment" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from segment" -l remove -d 'Take the segment away'
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from segment" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from segment" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from segment" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from segment" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from segment" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from segment" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from mtls" -l server -d 'Each name and address that clients reach the server by' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from mtls" -l client -d 'A certificate for each of these' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from mtls" -l days -d 'How long a new certificate lasts' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from mtls" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from mtls" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from mtls" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from mtls" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from mtls" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from mtls" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from mtls" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from mtls" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from mtls" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from mtls" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from mtls" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand network; and __fish_seen_subcommand_from mtls" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand container; and not __fish_seen_subcommand_from seccomp apparmor rootless" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand container; and not __fish_seen_subcommand_from seccomp apparmor rootless" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand container; and not __fish_seen_subcommand_from seccomp apparmor rootless" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand container; and not __fish_seen_subcommand_from seccomp apparmor rootless" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand container; and not __fish_seen_subcommand_from seccomp apparmor rootless" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand container; and not __fish_seen_subcommand_from seccomp apparmor rootless" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand container; and not __fish_seen_subcommand_from seccomp apparmor rootless" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand container; and not __fish_seen_subcommand_from seccomp apparmor rootless" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand container; and not __fish_seen_subcommand_from seccomp apparmor rootless" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand container; and not __fish_seen_subcommand_from seccomp apparmor rootless" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand container; and not __fish_seen_subcommand_from seccomp apparmor rootless" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand container; and not __fish_seen_subcommand_from seccomp apparmor rootless" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand container; and not __fish_seen_subcommand_from seccomp apparmor rootless" -f -a "seccomp" -d 'Write a seccomp profile that allows only some system calls'
complete -c handrail -n "__fish_handrail_using_subcommand container; and not __fish_seen_subcommand_from seccomp apparmor rootless" -f -a "apparmor" -d 'Write an AppArmor profile for containers, and load it'
complete -c handrail -n "__fish_handrail_using_subcommand container; and not __fish_seen_subcommand_from seccomp apparmor rootless" -f -a "rootless" -d 'Give a user subordinate ids, user namespaces and lingering'
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from seccomp" -l allow -d 'System calls to allow' -r
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from seccomp" -l allow-from -d 'A file that lists more' -r -F
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from seccomp" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from seccomp" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from seccomp" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from seccomp" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from seccomp" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from seccomp" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from seccomp" -l with-startup -d 'Also allow those that it takes to start a container\'s first program'
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from seccomp" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from seccomp" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from seccomp" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from seccomp" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from seccomp" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from seccomp" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from apparmor" -l deny -d 'A file or folder in the container that can\'t be used at all' -r -F
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from apparmor" -l read-only -d 'One that can\'t be changed' -r -F
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from apparmor" -l rule -d 'One more rule, in AppArmor\'s words' -r
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from apparmor" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from apparmor" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from apparmor" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from apparmor" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from apparmor" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from apparmor" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from apparmor" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from apparmor" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from apparmor" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from apparmor" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from apparmor" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from apparmor" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from rootless" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from rootless" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from rootless" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from rootless" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from rootless" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from rootless" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from rootless" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from rootless" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from rootless" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from rootless" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from rootless" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand container; and __fish_seen_subcommand_from rootless" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and not __fish_seen_subcommand_from check" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and not __fish_seen_subcommand_from check" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and not __fish_seen_subcommand_from check" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and not __fish_seen_subcommand_from check" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and not __fish_seen_subcommand_from check" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and not __fish_seen_subcommand_from check" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and not __fish_seen_subcommand_from check" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and not __fish_seen_subcommand_from check" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and not __fish_seen_subcommand_from check" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and not __fish_seen_subcommand_from check" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and not __fish_seen_subcommand_from check" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and not __fish_seen_subcommand_from check" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and not __fish_seen_subcommand_from check" -f -a "check" -d 'Check the kernel, SSH, PAM, accounts, permissions, mounts, firewall and audit rules'
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and __fish_seen_subcommand_from check" -l framework -d 'Whose control numbers and thresholds to use' -r -f -a "baseline\t''
pci-dss-v4\t''
hipaa\t''
soc2\t''
iso27001\t''
gdpr\t''"
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and __fish_seen_subcommand_from check" -l plan -d 'Write the fixes to this file, for `handrail apply`' -r -F
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and __fish_seen_subcommand_from check" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and __fish_seen_subcommand_from check" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and __fish_seen_subcommand_from check" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and __fish_seen_subcommand_from check" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and __fish_seen_subcommand_from check" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and __fish_seen_subcommand_from check" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and __fish_seen_subcommand_from check" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and __fish_seen_subcommand_from check" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and __fish_seen_subcommand_from check" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and __fish_seen_subcommand_from check" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and __fish_seen_subcommand_from check" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand compliance; and __fish_seen_subcommand_from check" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand apply" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand apply" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand apply" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand apply" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand apply" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand apply" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand apply" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand apply" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand apply" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand apply" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand apply" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand apply" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and not __fish_seen_subcommand_from create remove list run" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and not __fish_seen_subcommand_from create remove list run" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and not __fish_seen_subcommand_from create remove list run" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and not __fish_seen_subcommand_from create remove list run" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and not __fish_seen_subcommand_from create remove list run" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and not __fish_seen_subcommand_from create remove list run" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and not __fish_seen_subcommand_from create remove list run" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and not __fish_seen_subcommand_from create remove list run" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and not __fish_seen_subcommand_from create remove list run" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and not __fish_seen_subcommand_from create remove list run" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and not __fish_seen_subcommand_from create remove list run" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and not __fish_seen_subcommand_from create remove list run" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and not __fish_seen_subcommand_from create remove list run" -f -a "create" -d 'Create a schedule, or replace the one of that name'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and not __fish_seen_subcommand_from create remove list run" -f -a "remove" -d 'Remove a schedule, and leave its reports'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and not __fish_seen_subcommand_from create remove list run" -f -a "list" -d 'Show the schedules, each with its newest report'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and not __fish_seen_subcommand_from create remove list run" -f -a "run" -d 'Run one now, as its timer does'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from create" -l every -d 'How often' -r -f -a "hourly\t''
daily\t''
weekly\t''
monthly\t''"
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from create" -l keep -d 'How many reports to keep' -r
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from create" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from create" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from create" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from create" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from create" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from create" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from create" -l cron -d 'Use cron, although systemd runs here'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from create" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from create" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from create" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from create" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from create" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from create" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from remove" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from remove" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from remove" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from remove" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from remove" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from remove" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from remove" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from remove" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from remove" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from remove" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from remove" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from remove" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from list" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from list" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from list" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from list" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from list" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from list" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from list" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from list" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from list" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from list" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from list" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from list" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from run" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from run" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from run" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from run" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from run" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from run" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from run" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from run" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from run" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from run" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from run" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand schedule; and __fish_seen_subcommand_from run" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and not __fish_seen_subcommand_from create list restore verify diff prune" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and not __fish_seen_subcommand_from create list restore verify diff prune" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and not __fish_seen_subcommand_from create list restore verify diff prune" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and not __fish_seen_subcommand_from create list restore verify diff prune" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and not __fish_seen_subcommand_from create list restore verify diff prune" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and not __fish_seen_subcommand_from create list restore verify diff prune" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand backup; and not __fish_seen_subcommand_from create list restore verify diff prune" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and not __fish_seen_subcommand_from create list restore verify diff prune" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and not __fish_seen_subcommand_from create list restore verify diff prune" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and not __fish_seen_subcommand_from create list restore verify diff prune" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and not __fish_seen_subcommand_from create list restore verify diff prune" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and not __fish_seen_subcommand_from create list restore verify diff prune" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and not __fish_seen_subcommand_from create list restore verify diff prune" -f -a "create" -d 'Back up files, and every file in folders'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and not __fish_seen_subcommand_from create list restore verify diff prune" -f -a "list" -d 'List backups, newest first'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and not __fish_seen_subcommand_from create list restore verify diff prune" -f -a "restore" -d 'Put a file back, with its mode, owner, ACLs and extended attributes'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and not __fish_seen_subcommand_from create list restore verify diff prune" -f -a "verify" -d 'Check that copies are sound, and say which originals have changed'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and not __fish_seen_subcommand_from create list restore verify diff prune" -f -a "diff" -d 'Show how the original has changed since a backup'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and not __fish_seen_subcommand_from create list restore verify diff prune" -f -a "prune" -d 'Delete old backups, except those that a pending or interrupted change needs'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from create" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from create" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from create" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from create" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from create" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from create" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from create" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from create" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from create" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from create" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from create" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from create" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from list" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from list" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from list" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from list" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from list" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from list" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from list" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from list" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from list" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from list" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from list" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from list" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from restore" -l to -d 'Write it here instead' -r -F
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from restore" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from restore" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from restore" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from restore" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from restore" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from restore" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from restore" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from restore" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from restore" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from restore" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from restore" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from restore" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from verify" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from verify" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from verify" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from verify" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from verify" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from verify" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from verify" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from verify" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from verify" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from verify" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from verify" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from verify" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from diff" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from diff" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from diff" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from diff" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from diff" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from diff" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from diff" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from diff" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from diff" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from diff" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from diff" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from diff" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from prune" -l older-than -d 'A span such as 30d, or a date' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from prune" -l keep -d 'Keep this many of each file\'s newest, whatever their age' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from prune" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from prune" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from prune" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from prune" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from prune" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from prune" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from prune" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from prune" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from prune" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from prune" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from prune" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand backup; and __fish_seen_subcommand_from prune" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand continuity-audit" -l target -d 'One more target' -r
complete -c handrail -n "__fish_handrail_using_subcommand continuity-audit" -l compose-project -d 'The running containers of this Compose project' -r
complete -c handrail -n "__fish_handrail_using_subcommand continuity-audit" -l label -d 'The running containers with this label; with several, those that have all' -r
complete -c handrail -n "__fish_handrail_using_subcommand continuity-audit" -l whitelist -d 'The attack machines\' addresses, one a line [default: the config\'s, else Wazuh\'s]' -r -F
complete -c handrail -n "__fish_handrail_using_subcommand continuity-audit" -l run-dir -d 'Append the events to continuity-events.jsonl here' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand continuity-audit" -l runs -d 'With --run-id, the same as --run-dir DIR/ID' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand continuity-audit" -l run-id -d 'The run\'s folder in --runs' -r -F
complete -c handrail -n "__fish_handrail_using_subcommand continuity-audit" -l fail-on -d 'Exit 3 if one remains' -r -f -a "wedge\t''"
complete -c handrail -n "__fish_handrail_using_subcommand continuity-audit" -l mode -d 'The exercise\'s mode; only purple is audited' -r -f -a "purple\t''
red\t''
blue\t''"
complete -c handrail -n "__fish_handrail_using_subcommand continuity-audit" -l watch -d 'Audit again and again, this far apart; needs --yes' -r
complete -c handrail -n "__fish_handrail_using_subcommand continuity-audit" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand continuity-audit" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand continuity-audit" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand continuity-audit" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand continuity-audit" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand continuity-audit" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand continuity-audit" -l deep -d 'Also lift wedges: bans by subnet, set or mark, or in other chains and tables'
complete -c handrail -n "__fish_handrail_using_subcommand continuity-audit" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand continuity-audit" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand continuity-audit" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand continuity-audit" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand continuity-audit" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand continuity-audit" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand active-response" -l whitelist -d 'The attack machines\' addresses, one a line [default: the config\'s, else Wazuh\'s]' -r -F
complete -c handrail -n "__fish_handrail_using_subcommand active-response" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand active-response" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand active-response" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand active-response" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand active-response" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand active-response" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand active-response" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand active-response" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand active-response" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand active-response" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand active-response" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand active-response" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand addon; and not __fish_seen_subcommand_from audit pin" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand addon; and not __fish_seen_subcommand_from audit pin" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand addon; and not __fish_seen_subcommand_from audit pin" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand addon; and not __fish_seen_subcommand_from audit pin" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand addon; and not __fish_seen_subcommand_from audit pin" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand addon; and not __fish_seen_subcommand_from audit pin" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand addon; and not __fish_seen_subcommand_from audit pin" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand addon; and not __fish_seen_subcommand_from audit pin" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand addon; and not __fish_seen_subcommand_from audit pin" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand addon; and not __fish_seen_subcommand_from audit pin" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand addon; and not __fish_seen_subcommand_from audit pin" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand addon; and not __fish_seen_subcommand_from audit pin" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand addon; and not __fish_seen_subcommand_from audit pin" -f -a "audit" -d 'Say pass, review or fail, from how each is wired; nothing is run'
complete -c handrail -n "__fish_handrail_using_subcommand addon; and not __fish_seen_subcommand_from audit pin" -f -a "pin" -d 'Write the hash of a manifest\'s program into it'
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from audit" -l fail-on -d 'Exit 3 at or above this verdict' -r -f -a "review\t''
fail\t''"
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from audit" -l format -d 'How to print the result' -r -f -a "text\t''
json\t''
sarif\t''"
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from audit" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from audit" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from audit" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from audit" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from audit" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from audit" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from audit" -l installed -d 'Audit this user\'s MCP clients\' configs'
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from audit" -l require-paid-eligible -d 'Exit 3 unless each passes, declares coherent capabilities, and is pinned'
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from audit" -l verify-binary -d 'Hash each pinned program, and fail if it differs'
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from audit" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from audit" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from audit" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from audit" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from audit" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from audit" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from pin" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from pin" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from pin" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from pin" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from pin" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from pin" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from pin" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from pin" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from pin" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from pin" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from pin" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand addon; and __fish_seen_subcommand_from pin" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and not __fish_seen_subcommand_from test run list block allow suggest" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and not __fish_seen_subcommand_from test run list block allow suggest" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and not __fish_seen_subcommand_from test run list block allow suggest" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and not __fish_seen_subcommand_from test run list block allow suggest" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and not __fish_seen_subcommand_from test run list block allow suggest" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and not __fish_seen_subcommand_from test run list block allow suggest" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and not __fish_seen_subcommand_from test run list block allow suggest" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and not __fish_seen_subcommand_from test run list block allow suggest" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and not __fish_seen_subcommand_from test run list block allow suggest" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and not __fish_seen_subcommand_from test run list block allow suggest" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and not __fish_seen_subcommand_from test run list block allow suggest" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and not __fish_seen_subcommand_from test run list block allow suggest" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and not __fish_seen_subcommand_from test run list block allow suggest" -f -a "test" -d 'Say which commands would be held back, and why; no device is touched'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and not __fish_seen_subcommand_from test run list block allow suggest" -f -a "run" -d 'Send a request\'s commands to their consoles, all but the blocked ones'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and not __fish_seen_subcommand_from test run list block allow suggest" -f -a "list" -d 'Show the rules in force and where each came from; the later wins'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and not __fish_seen_subcommand_from test run list block allow suggest" -f -a "block" -d 'Add a rule that blocks to your own policy'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and not __fish_seen_subcommand_from test run list block allow suggest" -f -a "allow" -d 'Add a rule that allows to your own policy'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and not __fish_seen_subcommand_from test run list block allow suggest" -f -a "suggest" -d 'Propose rules for the commands that keep timing out'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from test" -l file -d 'A file with a command a line' -r -F
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from test" -l device-type -d 'cisco_ios, juniper_junos, huawei, frr, vpcs or linux' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from test" -l device -d 'The device\'s name, for rules that are limited to some' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from test" -l list -d 'A pattern a line, in place of the built-in rules' -r -F
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from test" -l policy -d 'A TOML policy, which has the last word' -r -F
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from test" -l project-dir -d 'The project\'s folder, for the rules in it' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from test" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from test" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from test" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from test" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from test" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from test" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from test" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from test" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from test" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from test" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from test" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from test" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from run" -l console -d 'Where a device\'s telnet console is; may be repeated' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from run" -l project -d 'A GNS3 project to find consoles in' -r -F
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from run" -l server -d 'A GNS3 server to ask for the request\'s project_id [default: http://127.0.0.1:3080]' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from run" -l device-type -d 'The type of the devices that have none of their own' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from run" -l timeout -d 'Interrupt a command after this long' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from run" -l list -d 'A pattern a line, in place of the built-in rules' -r -F
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from run" -l policy -d 'A TOML policy, which has the last word' -r -F
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from run" -l project-dir -d 'The project\'s folder, for the rules in it' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from run" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from run" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from run" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from run" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from run" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from run" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from run" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from run" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from run" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from run" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from run" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from run" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from list" -l device-type -d 'cisco_ios, juniper_junos, huawei, frr, vpcs or linux' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from list" -l device -d 'The device\'s name, for rules that are limited to some' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from list" -l list -d 'A pattern a line, in place of the built-in rules' -r -F
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from list" -l policy -d 'A TOML policy, which has the last word' -r -F
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from list" -l project-dir -d 'The project\'s folder, for the rules in it' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from list" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from list" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from list" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from list" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from list" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from list" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from list" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from list" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from list" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from list" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from list" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from list" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from block" -l reason -d 'What to tell whoever meets the rule' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from block" -l device -d 'Only on these devices; * and ? are wildcards' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from block" -l device-type -d 'Only on these types of device' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from block" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from block" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from block" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from block" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from block" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from block" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from block" -l regex -d 'Take the pattern as a regex'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from block" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from block" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from block" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from block" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from block" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from block" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from allow" -l reason -d 'What to tell whoever meets the rule' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from allow" -l device -d 'Only on these devices; * and ? are wildcards' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from allow" -l device-type -d 'Only on these types of device' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from allow" -l timeout -d 'How long such a command may run' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from allow" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from allow" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from allow" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from allow" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from allow" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from allow" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from allow" -l regex -d 'Take the pattern as a regex'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from allow" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from allow" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from allow" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from allow" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from allow" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from allow" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from suggest" -l min-count -d 'How often a command must have timed out' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from suggest" -l since -d 'Look only at history from this time on: 2h, 30d, today or 2026-03-01' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from suggest" -l list -d 'A pattern a line, in place of the built-in rules' -r -F
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from suggest" -l policy -d 'A TOML policy, which has the last word' -r -F
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from suggest" -l project-dir -d 'The project\'s folder, for the rules in it' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from suggest" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from suggest" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from suggest" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from suggest" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from suggest" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from suggest" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from suggest" -l apply -d 'Add them to your own policy'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from suggest" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from suggest" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from suggest" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from suggest" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from suggest" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand cmdfilter; and __fish_seen_subcommand_from suggest" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand safeguard; and not __fish_seen_subcommand_from check" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand safeguard; and not __fish_seen_subcommand_from check" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand safeguard; and not __fish_seen_subcommand_from check" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand safeguard; and not __fish_seen_subcommand_from check" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand safeguard; and not __fish_seen_subcommand_from check" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand safeguard; and not __fish_seen_subcommand_from check" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand safeguard; and not __fish_seen_subcommand_from check" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand safeguard; and not __fish_seen_subcommand_from check" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand safeguard; and not __fish_seen_subcommand_from check" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand safeguard; and not __fish_seen_subcommand_from check" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand safeguard; and not __fish_seen_subcommand_from check" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand safeguard; and not __fish_seen_subcommand_from check" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand safeguard; and not __fish_seen_subcommand_from check" -f -a "check" -d 'Run the application check that comes before every change'
complete -c handrail -n "__fish_handrail_using_subcommand safeguard; and __fish_seen_subcommand_from check" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand safeguard; and __fish_seen_subcommand_from check" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand safeguard; and __fish_seen_subcommand_from check" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand safeguard; and __fish_seen_subcommand_from check" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand safeguard; and __fish_seen_subcommand_from check" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand safeguard; and __fish_seen_subcommand_from check" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand safeguard; and __fish_seen_subcommand_from check" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand safeguard; and __fish_seen_subcommand_from check" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand safeguard; and __fish_seen_subcommand_from check" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand safeguard; and __fish_seen_subcommand_from check" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand safeguard; and __fish_seen_subcommand_from check" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand safeguard; and __fish_seen_subcommand_from check" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand status" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand status" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand status" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand status" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand status" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand status" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand status" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand status" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand status" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand status" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand status" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand status" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand keep" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand keep" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand keep" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand keep" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand keep" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand keep" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand keep" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand keep" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand keep" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand keep" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand keep" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand keep" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand history; and not __fish_seen_subcommand_from show sessions verify export" -l limit -d 'At most this many, newest first [default: 20, or all with --since]' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and not __fish_seen_subcommand_from show sessions verify export" -l since -d 'Only from this time on: 2h, 30d, today, yesterday, 2026-03-01 or "2026-03-01 14:00"' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and not __fish_seen_subcommand_from show sessions verify export" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and not __fish_seen_subcommand_from show sessions verify export" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and not __fish_seen_subcommand_from show sessions verify export" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and not __fish_seen_subcommand_from show sessions verify export" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and not __fish_seen_subcommand_from show sessions verify export" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and not __fish_seen_subcommand_from show sessions verify export" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand history; and not __fish_seen_subcommand_from show sessions verify export" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand history; and not __fish_seen_subcommand_from show sessions verify export" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand history; and not __fish_seen_subcommand_from show sessions verify export" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand history; and not __fish_seen_subcommand_from show sessions verify export" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand history; and not __fish_seen_subcommand_from show sessions verify export" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand history; and not __fish_seen_subcommand_from show sessions verify export" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand history; and not __fish_seen_subcommand_from show sessions verify export" -f -a "show" -d 'Show one operation in full'
complete -c handrail -n "__fish_handrail_using_subcommand history; and not __fish_seen_subcommand_from show sessions verify export" -f -a "sessions" -d 'List sessions, and how much of each can be undone'
complete -c handrail -n "__fish_handrail_using_subcommand history; and not __fish_seen_subcommand_from show sessions verify export" -f -a "verify" -d 'Check that no record has been edited or taken out'
complete -c handrail -n "__fish_handrail_using_subcommand history; and not __fish_seen_subcommand_from show sessions verify export" -f -a "export" -d 'Print it all, oldest first, as JSON in the form of defense-mcp-server\'s changelog'
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from show" -l limit -d 'At most this many, newest first [default: 20, or all with --since]' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from show" -l since -d 'Only from this time on: 2h, 30d, today, yesterday, 2026-03-01 or "2026-03-01 14:00"' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from show" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from show" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from show" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from show" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from show" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from show" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from show" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from show" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from show" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from show" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from show" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from show" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from sessions" -l limit -d 'At most this many, newest first [default: 20, or all with --since]' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from sessions" -l since -d 'Only from this time on: 2h, 30d, today, yesterday, 2026-03-01 or "2026-03-01 14:00"' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from sessions" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from sessions" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from sessions" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from sessions" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from sessions" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from sessions" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from sessions" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from sessions" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from sessions" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from sessions" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from sessions" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from sessions" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from verify" -l expect -d 'A hash that an earlier verify printed, and that was kept elsewhere' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from verify" -l limit -d 'At most this many, newest first [default: 20, or all with --since]' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from verify" -l since -d 'Only from this time on: 2h, 30d, today, yesterday, 2026-03-01 or "2026-03-01 14:00"' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from verify" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from verify" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from verify" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from verify" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from verify" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from verify" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from verify" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from verify" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from verify" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from verify" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from verify" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from verify" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from export" -l limit -d 'At most this many, newest first [default: 20, or all with --since]' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from export" -l since -d 'Only from this time on: 2h, 30d, today, yesterday, 2026-03-01 or "2026-03-01 14:00"' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from export" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from export" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from export" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from export" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from export" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from export" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from export" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from export" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from export" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from export" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from export" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand history; and __fish_seen_subcommand_from export" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and not __fish_seen_subcommand_from operation session last" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and not __fish_seen_subcommand_from operation session last" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and not __fish_seen_subcommand_from operation session last" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and not __fish_seen_subcommand_from operation session last" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and not __fish_seen_subcommand_from operation session last" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and not __fish_seen_subcommand_from operation session last" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and not __fish_seen_subcommand_from operation session last" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and not __fish_seen_subcommand_from operation session last" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and not __fish_seen_subcommand_from operation session last" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and not __fish_seen_subcommand_from operation session last" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and not __fish_seen_subcommand_from operation session last" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and not __fish_seen_subcommand_from operation session last" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and not __fish_seen_subcommand_from operation session last" -f -a "operation" -d 'Undo one operation; naming a rollback redoes what it undid'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and not __fish_seen_subcommand_from operation session last" -f -a "session" -d 'Undo every change of a session, newest first'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and not __fish_seen_subcommand_from operation session last" -f -a "last" -d 'Undo this session\'s newest change; a second run changes nothing more'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from operation" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from operation" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from operation" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from operation" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from operation" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from operation" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from operation" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from operation" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from operation" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from operation" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from operation" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from operation" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from session" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from session" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from session" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from session" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from session" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from session" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from session" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from session" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from session" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from session" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from session" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from session" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from last" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from last" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from last" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from last" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from last" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from last" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from last" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from last" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from last" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from last" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from last" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand rollback; and __fish_seen_subcommand_from last" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand recover" -l timer -r
complete -c handrail -n "__fish_handrail_using_subcommand recover" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand recover" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand recover" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand recover" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand recover" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand recover" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand recover" -l install -d 'Install the systemd unit that recovers at every boot'
complete -c handrail -n "__fish_handrail_using_subcommand recover" -l at-boot -d 'What that unit runs: no prompt, blocker or dry-run setting holds it up'
complete -c handrail -n "__fish_handrail_using_subcommand recover" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand recover" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand recover" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand recover" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand recover" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand recover" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand import; and not __fish_seen_subcommand_from defense-mcp" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand import; and not __fish_seen_subcommand_from defense-mcp" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand import; and not __fish_seen_subcommand_from defense-mcp" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand import; and not __fish_seen_subcommand_from defense-mcp" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand import; and not __fish_seen_subcommand_from defense-mcp" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand import; and not __fish_seen_subcommand_from defense-mcp" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand import; and not __fish_seen_subcommand_from defense-mcp" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand import; and not __fish_seen_subcommand_from defense-mcp" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand import; and not __fish_seen_subcommand_from defense-mcp" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand import; and not __fish_seen_subcommand_from defense-mcp" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand import; and not __fish_seen_subcommand_from defense-mcp" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand import; and not __fish_seen_subcommand_from defense-mcp" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand import; and not __fish_seen_subcommand_from defense-mcp" -f -a "defense-mcp" -d 'Read defense-mcp-server\'s changelog and backups; safe to repeat'
complete -c handrail -n "__fish_handrail_using_subcommand import; and __fish_seen_subcommand_from defense-mcp" -l changelog -d '[default: DEFENSE_MCP_CHANGELOG_PATH, or ~/.defense-mcp/changelog.json]' -r -F
complete -c handrail -n "__fish_handrail_using_subcommand import; and __fish_seen_subcommand_from defense-mcp" -l backups -d '[default: DEFENSE_MCP_BACKUP_DIR, or ~/.defense-mcp-backups and ~/.defense-mcp/backups]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand import; and __fish_seen_subcommand_from defense-mcp" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand import; and __fish_seen_subcommand_from defense-mcp" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand import; and __fish_seen_subcommand_from defense-mcp" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand import; and __fish_seen_subcommand_from defense-mcp" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand import; and __fish_seen_subcommand_from defense-mcp" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand import; and __fish_seen_subcommand_from defense-mcp" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand import; and __fish_seen_subcommand_from defense-mcp" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand import; and __fish_seen_subcommand_from defense-mcp" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand import; and __fish_seen_subcommand_from defense-mcp" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand import; and __fish_seen_subcommand_from defense-mcp" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand import; and __fish_seen_subcommand_from defense-mcp" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand import; and __fish_seen_subcommand_from defense-mcp" -s h -l help -d 'Print help'
complete -c handrail -n "__fish_handrail_using_subcommand revert-timer" -l force -d 'Go past safety blockers, or only those named' -r
complete -c handrail -n "__fish_handrail_using_subcommand revert-timer" -l revert-after -d 'Undo the change after this long, unless `handrail keep` is run in time' -r
complete -c handrail -n "__fish_handrail_using_subcommand revert-timer" -l protect -d 'One more connection that must keep working: a client, and a port on this host' -r
complete -c handrail -n "__fish_handrail_using_subcommand revert-timer" -l on -d 'Where to work: local, netns:NAME or docker:NAME [default: local]' -r
complete -c handrail -n "__fish_handrail_using_subcommand revert-timer" -l session -d 'The session to work in [default: the shell that ran handrail]' -r
complete -c handrail -n "__fish_handrail_using_subcommand revert-timer" -l state-dir -d 'Where the journal is kept [default for root: /var/lib/handrail]' -r -f -a "(__fish_complete_directories)"
complete -c handrail -n "__fish_handrail_using_subcommand revert-timer" -l detach -d 'Leave the login and wait; without this, systemd has done the waiting'
complete -c handrail -n "__fish_handrail_using_subcommand revert-timer" -s n -l dry-run -d 'Show and record the plan, and change nothing'
complete -c handrail -n "__fish_handrail_using_subcommand revert-timer" -l no-dry-run -d 'Go live although the environment or the config asks for a dry run'
complete -c handrail -n "__fish_handrail_using_subcommand revert-timer" -s y -l yes -d 'Don\'t ask before changing'
complete -c handrail -n "__fish_handrail_using_subcommand revert-timer" -l strict -d 'Treat a check that couldn\'t run as a blocker'
complete -c handrail -n "__fish_handrail_using_subcommand revert-timer" -l json -d 'Print one JSON object'
complete -c handrail -n "__fish_handrail_using_subcommand revert-timer" -s h -l help -d 'Print help'
