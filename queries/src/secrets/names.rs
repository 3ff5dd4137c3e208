//! Guesses from a name whether its value is secret, for where no schema says.

/// A name that ends in one of these words is a secret's. `secret_id` and `password_length` only describe one.
static SECRETS: Words = Words::new(&[
    "password",
    "passwords",
    "passwd",
    "passphrase",
    "pwd",
    "secret",
    "secrets",
    "token",
    "credential",
    "credentials",
    "sensitive",
    "apikey",
    "privatekey",
    "secretkey",
    "psk",
    "kubeconfig",
]);
/// The words before `key` that make it no ordinary key.
static SECRET_KEYS: Words = Words::new(&[
    "private",
    "secret",
    "api",
    "access",
    "account",
    "admin",
    "app",
    "application",
    "auth",
    "client",
    "encryption",
    "license",
    "master",
    "primary",
    "secondary",
    "shared",
    "preshared",
    "signing",
]);
/// The words after a secret's name that tell only its form, as in `private_key_pem`.
static FORMS: Words = Words::new(&[
    "b64",
    "base64",
    "binary",
    "content",
    "contents",
    "data",
    "hash",
    "hex",
    "json",
    "openssh",
    "pem",
    "pkcs8",
    "plain",
    "plaintext",
    "raw",
    "string",
    "text",
    "value",
    "wo",
]);

/// What holds the secret of a resource type that is named for one, as `random_password` is.
pub(crate) const PAYLOADS: &str =
    "bcrypt_hash binary_data data data_json payload plaintext plaintext_value result string_data value";
pub(crate) const CONNECTION_CREDENTIALS: &str = "password private_key certificate proxy_user_password \
    bastion_password bastion_private_key bastion_certificate";

/// Some lower-case words. Every key of every shown value is looked up, so nearly all are ruled out at a glance.
struct Words {
    all: &'static [&'static str],
    /// For each first letter, one bit for each length.
    lengths: [u32; 32],
}

impl Words {
    const fn new(all: &'static [&'static str]) -> Self {
        let (mut lengths, mut rest) = ([0; 32], all);
        while let [word, later @ ..] = rest {
            lengths[word.as_bytes()[0] as usize % 32] |= 1 << word.len();
            rest = later;
        }
        Self { all, lengths }
    }

    fn has(&self, word: &str) -> bool {
        let fits = |first: u8| self.lengths[usize::from(first) % 32] >> (word.len() % 32) & 1 == 1;
        word.bytes().next().is_some_and(fits) && self.all.iter().any(|known| known.eq_ignore_ascii_case(word))
    }
}

/// The words of a name in any style, last first: `db_password`, `DB-PASSWORD` or `dbPassword2`.
fn words_backwards(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = rest.trim_end_matches(|letter: char| !letter.is_ascii_alphanumeric());
        let bytes = rest.as_bytes();
        let starts_word = |at: &usize| {
            let before = bytes[at - 1];
            !before.is_ascii_alphanumeric() || before.is_ascii_lowercase() && bytes[*at].is_ascii_uppercase()
        };
        let word;
        (rest, word) = rest.split_at((1..bytes.len()).rev().find(starts_word).unwrap_or(0));
        Some(word).filter(|word| !word.is_empty())
    })
}

pub(crate) fn is_secret_name(name: &str) -> bool {
    let mut words = words_backwards(name)
        .filter(|word| !FORMS.has(word))
        .map(|word| word.trim_end_matches(|letter: char| letter.is_ascii_digit()))
        .filter(|word| !word.is_empty());
    let ends_with = |text: &str, end: &str| {
        text.get(text.len().saturating_sub(end.len())..).is_some_and(|own| own.eq_ignore_ascii_case(end))
    };
    match words.next() {
        None => false,
        Some(last) if last.eq_ignore_ascii_case("key") => {
            words.next().is_some_and(|kind| SECRET_KEYS.has(kind))
        }
        Some(last) if last.eq_ignore_ascii_case("connection") => ends_with(name, "string"),
        Some(last) => SECRETS.has(last) || ends_with(last, "password"),
    }
}

pub(crate) fn is_secret_type(kind: &str) -> bool {
    words_backwards(kind).any(|word| SECRETS.has(word))
}
