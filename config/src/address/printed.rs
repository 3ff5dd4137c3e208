//! Addresses as Terraform prints them, which is how mocks, state and `--only` are matched.

/// One name or instance key of an address.
struct Step<'a> {
    /// A key without its brackets and quotes.
    text: &'a str,
    is_key: bool,
    end: usize,
}

fn steps(address: &str) -> impl Iterator<Item = Step<'_>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let rest = address[end..].strip_prefix('.').unwrap_or(&address[end..]);
        let (text, after) = match rest.as_bytes() {
            [] => return None,
            [b'[', b'"', ..] => {
                let mut is_escaped = false;
                let closes = |letter: char| {
                    let is_closing = letter == '"' && !is_escaped;
                    is_escaped = letter == '\\' && !is_escaped;
                    is_closing
                };
                let (key, after) = rest[2..].split_once(closes)?;
                (key, after.strip_prefix(']')?)
            }
            [b'[', ..] => rest[1..].split_once(']')?,
            _ => rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())),
        };
        end = address.len() - after.len();
        Some(Step { text, is_key: rest.starts_with('['), end })
    })
}

/// Whether `inner` is `outer`, or lies under it. `a["b"]` and `a.b` are the same.
pub fn leads_to(outer: &str, inner: &str) -> bool {
    let (mut inner, mut length) = (steps(inner), 0);
    let is_shared = |step: Step| {
        length = step.end;
        inner.next().is_some_and(|own| own.text == step.text)
    };
    steps(outer).all(is_shared) && length == outer.len() && length > 0
}

pub fn without_keys(address: &str) -> String {
    Vec::from_iter(steps(address).filter(|step| !step.is_key).map(|step| step.text)).join(".")
}

/// Keeps the keys of the modules on the way.
pub fn without_last_key(address: &str) -> &str {
    &address[..steps(address).filter(|step| !step.is_key).last().map_or(0, |step| step.end)]
}
