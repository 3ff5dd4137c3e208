//! The address of a `google_service_account`, which the provider works out while it plans.
//!
//! It does so only in Google's own universe, where it cannot be started without a network. So this one fact is
//! written here and not measured.

use tflive_engine::{Marks, Value};

use super::setting;
use crate::Instance;

pub(super) const ARGUMENTS: [&str; 2] = ["account_id", "project"];

/// `None` if it is unknown.
pub(super) fn address(prefix: &str, instance: &Instance) -> Option<Value> {
    let universe = setting(instance.settings, &["universe_domain"])?;
    let [account, project] = ARGUMENTS.map(|name| (instance.argument)(name).filter(|value| !value.is_null()));
    let (account, project) = (account?, project.or_else(|| setting(instance.settings, &["project"]))?);
    let marks = if account.has_marks() || project.has_marks() { Marks::CONCEALED } else { Marks::NONE };
    // The id of a project within a domain has a colon, and gives another form of address.
    let [account, project] = [&account, &project]
        .map(|value| value.as_str().filter(|text| !text.is_empty() && !text.contains(':')));
    let address = format!("{prefix}{}@{}.iam.gserviceaccount.com", account?, project?);
    universe.is_null().then(|| Value::string(address).with_marks(marks))
}
