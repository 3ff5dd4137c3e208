//! What can be told of a whole repository without evaluating it: its roots, who calls whom, and whose state is where.

mod facts;
mod state_name;
mod survey;

pub use self::facts::called_folders;
pub use self::state_name::StateName;
pub use self::survey::Survey;
