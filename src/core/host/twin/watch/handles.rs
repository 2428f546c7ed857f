//! Whether a command gives nft a handle. A twin numbers its rules afresh, so one that was looked up
//! on the host may be another rule's here.

use std::mem::offset_of;

use netlink_packet_core::NetlinkBuffer;
use nix::libc::{self, iovec, msghdr};

use super::Watch;
use super::calls::PathAt;
use crate::core::base::text::{self, is_among};
use crate::core::host::net::netlink;
use crate::core::host::system::seccomp::{Answer, Call};

/// Each message that can name a thing by its handle, with the attributes that do, from
/// linux/netfilter/nf_tables.h.
const BY_HANDLE: [(i32, &[u16]); 6] = [
    (libc::NFT_MSG_DELTABLE, &[4]),
    (libc::NFT_MSG_DELCHAIN, &[2]),
    (libc::NFT_MSG_NEWRULE, &[3, 6]),
    (libc::NFT_MSG_DELRULE, &[3]),
    (libc::NFT_MSG_DELSET, &[16]),
    (libc::NFT_MSG_DELOBJ, &[6]),
];

impl Watch {
    pub(super) fn runs_nft(&mut self, call: &Call, arguments: &[String]) {
        let lists = |word: &String| {
            let is_short = word.starts_with('-') && !word.starts_with("--");
            is_short && word.contains(['a', 'j']) || is_among(word, "--handle --json")
        };
        self.has_seen_handles |= arguments.iter().any(lists);
        let mut from_the_flag = arguments.iter().skip_while(|it| !is_among(it, "-f --file"));
        let file = from_the_flag
            .nth(1)
            .filter(|file| !file.starts_with("/dev/"));
        let file = file.map(|file| call.reaching(file.as_ref(), PathAt::Plain(0)));
        let script = file
            .filter(|file| file.is_file())
            .and_then(|file| std::fs::read(file).ok());
        let script = arguments.join(" ") + &text::decode(&script.unwrap_or_default());
        // nft turns an index into a handle by itself.
        let has_only_indexes = script.contains(" index ")
            && !script.contains(" handle ")
            && !script.contains(" position ");
        self.nft_runs
            .extend((!has_only_indexes).then_some(call.thread));
    }

    /// Goes by what nft tells the kernel, since its script may come from a pipe.
    pub(super) fn sends(&mut self, call: &Call) -> Answer {
        if !self.has_seen_handles && self.nft_runs.contains(&call.thread) {
            self.report.has_brought_handles |= names_a_handle(&call.message());
        }
        Answer::GoOn
    }
}

impl Call {
    /// What a `sendmsg` sends.
    fn message(&self) -> Vec<u8> {
        let word = |address: u64, offset: usize| {
            let bytes = self.memory(address + offset as u64, size_of::<usize>());
            usize::from_ne_bytes(bytes.try_into().unwrap_or_default())
        };
        let parts = word(self.arguments[1], offset_of!(msghdr, msg_iov)) as u64;
        let count = word(self.arguments[1], offset_of!(msghdr, msg_iovlen));
        let part = |index: usize| {
            let field = |offset| word(parts, index * size_of::<iovec>() + offset);
            let start = field(offset_of!(iovec, iov_base));
            self.memory(start as u64, field(offset_of!(iovec, iov_len)))
        };
        (0..count).flat_map(part).collect()
    }
}

fn names_a_handle(mut batch: &[u8]) -> bool {
    while let Ok(message) = NetlinkBuffer::new(batch) {
        let is_it =
            |kind| i32::from(message.message_type()) == libc::NFNL_SUBSYS_NFTABLES << 8 | kind;
        let known = BY_HANDLE.iter().find(|(kind, _)| is_it(*kind));
        let attributes = message
            .payload()
            .get(size_of::<u32>()..)
            .unwrap_or_default();
        let mut naming = known.into_iter().flat_map(|(_, naming)| *naming);
        if naming.any(|&kind| netlink::attribute(attributes, kind).is_some()) {
            return true;
        }
        let length = (message.length() as usize).next_multiple_of(4);
        batch = batch.get(length..).unwrap_or_default();
    }
    false
}
