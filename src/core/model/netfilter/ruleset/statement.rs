//! What a rule can read, test and do.

use std::rc::Rc;
use std::time::Duration;

use super::{Set, Span};

/// Which end of a packet an address or a port belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Source,
    Destination,
}

/// A fact about a packet, as the number that the kernel uses for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    /// 4 or 6.
    IpVersion,
    Protocol,
    Address(Side),
    /// The address that NAT would rewrite at this hook.
    NatAddress,
    Port(Side),
    /// The bytes where a port would be, whatever the protocol.
    RawPort(Side),
    InInterface,
    OutInterface,
    /// The kernel's number for the kind of each, such as Ethernet.
    InInterfaceType,
    OutInterfaceType,
    TcpFlags,
    TcpMss,
    IcmpType,
    IcmpCode,
    FragmentBits,
    Length,
    HopLimit,
    Mark,
    PacketType,
    SenderMac,
    SocketUser,
    AddressType(Side),
    /// The same, but local only on the interface that the packet came in by.
    AddressTypeOnArrival(Side),
    /// The interface that leads to this address; 0 if there is no route.
    RouteTo {
        side: Side,
        by_mark: bool,
    },
    /// The same, but 0 unless the packet came in on it.
    CameByRouteTo {
        side: Side,
        by_mark: bool,
    },
    /// 1 if the packet passes a bridge.
    Bridged,
    /// 1 if it is under IPsec.
    Ipsec,
    CtState,
    CtStatus,
    /// 0 the way that the connection began, 1 back.
    CtDirection,
    CtMark,
    CtAddress {
        reply: bool,
        side: Side,
    },
    CtPort {
        reply: bool,
        side: Side,
    },
}

/// A bitwise operation by which an expression combines two values.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum BitOp {
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
}

/// A value that a rule works out from a packet.
#[derive(Clone, Debug, PartialEq, Hash)]
pub enum Expr {
    Field(Field),
    Number(u128),
    Bits(Box<Expr>, BitOp, Box<Expr>),
    /// Has a value only in packets whose field is this number: `tcp dport` has none in UDP.
    Within(Field, u128, Box<Expr>),
    /// One of the values that a map gives for a key.
    Mapped(Vec<Expr>, Rc<Set>, usize),
    /// Something that an ordinary packet doesn't have.
    Absent,
}

impl From<Field> for Expr {
    fn from(field: Field) -> Self {
        Self::Field(field)
    }
}

impl From<u128> for Expr {
    fn from(number: u128) -> Self {
        Self::Number(number)
    }
}

impl Expr {
    pub fn bits(self, op: BitOp, other: impl Into<Self>) -> Self {
        Self::Bits(Box::new(self), op, Box::new(other.into()))
    }
}

/// A condition that a packet has to meet for the rest of a rule to run.
#[derive(Clone, Debug, PartialEq, Hash)]
pub enum Test {
    /// Fails, negated or not, when a part of the key has no value.
    In {
        key: Vec<Expr>,
        set: Rc<Set>,
        negated: bool,
    },
    Not(Box<Test>),
    All(Vec<Test>),
    Any(Vec<Test>),
    /// Whether traffic is under some rate.
    UnderRate,
    /// Whether a client is under some number of connections.
    UnderCount,
    /// Whether this is the only connection that a client has.
    OnlyConnection,
    /// Whether a `recent` list has seen an address at least this often.
    Seen {
        list: String,
        address: Expr,
        times: u32,
        /// Older sightings don't count.
        within: Option<Duration>,
    },
    /// A match that the model can't decide, in its own words.
    Undecidable(String),
}

impl Test {
    pub const ALWAYS: Self = Self::All(Vec::new());
    pub const NEVER: Self = Self::Any(Vec::new());

    pub fn among(expr: impl Into<Expr>, spans: impl IntoIterator<Item = Span>) -> Self {
        Self::In {
            key: vec![expr.into()],
            set: Rc::new(Set::of(spans)),
            negated: false,
        }
    }

    pub fn equals(expr: impl Into<Expr>, value: impl Into<u128>) -> Self {
        Self::among(expr, [Span::only(value)])
    }

    pub fn has_any_bit(expr: impl Into<Expr>, bits: u128) -> Self {
        Self::equals(expr.into().bits(BitOp::And, bits), 0u8).negated_if(true)
    }

    pub fn at_most_connections(limit: u128) -> Self {
        match limit {
            0 => Self::NEVER,
            1 => Self::OnlyConnection,
            _ => Self::UnderCount,
        }
    }

    pub fn under_quota() -> Self {
        Self::Undecidable("whether its quota is spent".into())
    }

    pub fn constant(holds: bool) -> Self {
        if holds { Self::ALWAYS } else { Self::NEVER }
    }

    pub fn negated_if(self, negate: bool) -> Self {
        match self {
            Self::In { key, set, negated } => Self::In {
                key,
                set,
                negated: negated != negate,
            },
            test if negate => Self::Not(Box::new(test)),
            test => test,
        }
    }
}

/// Where a rule sends a packet next: through, away, or on to other rules.
#[derive(Clone, Debug, PartialEq, Hash)]
pub enum Verdict {
    Accept,
    Drop,
    Reject,
    Return,
    Continue,
    Jump(String),
    Goto(String),
    /// Left to something that the model can't see into, such as a queue.
    Opaque(String),
}

/// A mark that one rule can set and a later one can read, on the packet or on its connection.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Register {
    Mark,
    CtMark,
}

/// One step of a rule: a test, a verdict, or a change to the packet or to what is remembered.
#[derive(Clone, Debug, PartialEq, Hash)]
pub enum Statement {
    Test(Test),
    Verdict(Verdict),
    VerdictMap {
        key: Vec<Expr>,
        map: Rc<Set>,
    },
    /// With no expression, to a value that the model can't know.
    Assign(Register, Option<Expr>),
    NoTrack,
    /// Has conntrack take the packet, whatever a later rule says.
    Track,
    /// Adds the key to a set or a `recent` list.
    Remember {
        list: String,
        key: Vec<Expr>,
    },
    Forget {
        list: String,
        key: Vec<Expr>,
    },
    /// Rewrites the end that the hook allows, and accepts. With no address, to the interface's own.
    Nat {
        address: Option<Expr>,
        ports: Option<(Expr, Expr)>,
    },
}
