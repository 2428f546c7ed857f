//! Turns the signals that would end handrail into a request that it can honour between steps.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once};

use procfs::process::Process;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use crate::core::base::problem::{ErrorCode, Problem};

/// Whether a command has been asked to stop. Its clones share the answer.
#[derive(Clone)]
pub struct Stop {
    is_asked: Arc<AtomicBool>,
    has_hung_up: Arc<AtomicBool>,
    /// Catches the signals, if they are handrail's to catch.
    catching: Option<Arc<Once>>,
}

impl Stop {
    /// For handrail's own process. A signal ends it as usual until [`Self::defer_signals`].
    pub fn on_signals() -> Self {
        Self {
            catching: Some(Arc::new(Once::new())),
            ..Self::never()
        }
    }

    /// For use inside another program, whose signals are its own.
    pub fn never() -> Self {
        Self {
            is_asked: Arc::default(),
            has_hung_up: Arc::default(),
            catching: None,
        }
    }

    /// From now on, a signal only asks. One that is ignored, as under `nohup`, stays ignored.
    pub fn defer_signals(&self) {
        if let Some(once) = &self.catching {
            once.call_once(|| self.catch_signals());
        }
    }

    pub fn is_asked(&self) -> bool {
        self.is_asked_outright() || self.has_hung_up.load(Ordering::Relaxed)
    }

    /// By anything but the loss of its terminal.
    pub fn is_asked_outright(&self) -> bool {
        self.is_asked.load(Ordering::Relaxed)
    }

    /// `then` is what the user can do about it.
    pub fn require_going_on(&self, then: &str) -> Result<(), Problem> {
        if self.is_asked() {
            return Err(
                Problem::failed(ErrorCode::Interrupted, "handrail was told to stop").hint(then),
            );
        }
        Ok(())
    }

    fn catch_signals(&self) {
        let status = Process::myself().and_then(|own| own.status());
        let ignored = status.map_or(0, |status| status.sigign);
        for signal in [SIGINT, SIGTERM, SIGHUP, SIGQUIT] {
            let flag = if signal == SIGHUP {
                &self.has_hung_up
            } else {
                &self.is_asked
            };
            if ignored & (1 << (signal - 1)) == 0 {
                signal_hook::flag::register(signal, Arc::clone(flag))
                    .expect("these signals can be caught");
            }
        }
    }
}
