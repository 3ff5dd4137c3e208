//! Sensitive and ephemeral values.

use std::ops::{BitOr, BitOrAssign};
use std::sync::Arc;

use super::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Marks(u8);

impl Marks {
    pub const NONE: Marks = Marks(0);
    pub const SENSITIVE: Marks = Marks(1);
    pub const EPHEMERAL: Marks = Marks(2);
    /// Made from a secret by something that Terraform does not follow. It is hidden like a sensitive value,
    /// but causes no error, and the plan's masks and `issensitive` do not show it.
    pub const CONCEALED: Marks = Marks(4);

    pub fn contains(self, other: Marks) -> bool {
        self.0 & other.0 == other.0
    }

    pub fn is_empty(self) -> bool {
        self == Marks::NONE
    }

    pub fn without(self, other: Marks) -> Marks {
        Marks(self.0 & !other.0)
    }
}

impl BitOr for Marks {
    type Output = Marks;

    fn bitor(self, other: Marks) -> Marks {
        Marks(self.0 | other.0)
    }
}

impl BitOrAssign for Marks {
    fn bitor_assign(&mut self, other: Marks) {
        self.0 |= other.0;
    }
}

impl Value {
    /// The marks on the value as a whole.
    pub fn marks(&self) -> Marks {
        match self {
            Value::Marked(marks, _) => *marks,
            _ => Marks::NONE,
        }
    }

    /// The marks on the value and on anything in it.
    pub fn deep_marks(&self) -> Marks {
        self.flags().marks
    }

    /// Whether the value or anything in it is marked.
    pub fn has_marks(&self) -> bool {
        !self.deep_marks().is_empty()
    }

    /// Without the marks on the value as a whole.
    pub fn unmarked(&self) -> &Value {
        match self {
            Value::Marked(_, value) => value,
            _ => self,
        }
    }

    pub fn deeply_unmarked(&self) -> Value {
        self.without_deep_marks(Marks::SENSITIVE | Marks::EPHEMERAL | Marks::CONCEALED)
    }

    /// The value as it comes back from a provider, which sees no marks. What was marked stays hidden.
    pub fn concealed(&self) -> Value {
        match self {
            _ if !self.has_marks() => self.clone(),
            Value::Marked(_, value) => value.deeply_unmarked().with_marks(Marks::CONCEALED),
            _ => self.map_members(Value::concealed),
        }
    }

    /// Removes these marks from the value and from everything in it.
    pub fn without_deep_marks(&self, marks: Marks) -> Value {
        let present = self.deep_marks();
        match self {
            _ if present.without(marks) == present => self.clone(),
            Value::Marked(own, value) => value.without_deep_marks(marks).with_marks(own.without(marks)),
            _ => self.map_members(|member| member.without_deep_marks(marks)),
        }
    }

    /// Adds to the marks on the value as a whole.
    pub fn with_marks(self, marks: Marks) -> Value {
        match self {
            _ if marks.is_empty() => self,
            Value::Marked(own, value) => Value::Marked(own | marks, value),
            _ => Value::Marked(marks, Arc::new(self)),
        }
    }
}
