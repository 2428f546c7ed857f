//! Copies the `net.` settings from one network namespace to another.

use indexmap::IndexMap;

use crate::core::host::system::sysctl;
use crate::core::model::layout::Layout;

/// By key.
pub type Sysctls = IndexMap<String, String>;

/// Those of the calling thread's namespace that can be set, for the links of `layout`.
pub fn read(layout: &Layout) -> Sysctls {
    let mut all = Sysctls::new();
    visit_all(layout, |key, value| {
        drop(all.insert(key.into(), value.into()))
    });
    all
}

/// Sets them in the calling thread's namespace, and gives those that it has none of its own of.
pub fn adopt(mut wanted: Sysctls, layout: &Layout) -> Sysctls {
    visit_all(layout, |key, now| {
        // Or an address would be of no use for its first second.
        let is_a_wait = key.ends_with(".accept_dad");
        let value = wanted
            .swap_remove(key)
            .map(|value| if is_a_wait { "0".into() } else { value });
        value
            .iter()
            .filter(|value| *value != now)
            .for_each(|value| set(key, value));
    });
    wanted
}

pub fn set(key: &str, value: &str) {
    let _ = sysctl::write(key, value);
}

fn visit_all(layout: &Layout, each: impl FnMut(&str, &str)) {
    sysctl::visit_writable("net", |link| layout.has_link(link), each);
}
