//! The code of each kind of diagnostic. `docs/diagnostics.md` explains them, and a test holds the two together.

macro_rules! codes {
    ($($variant:ident $text:literal,)*) => {
        /// Its text never changes, since programs match on it. The variants sort as their texts do.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Code {
            $($variant,)*
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }
    };
}

codes! {
    AmbiguousKey "ambiguous-key", ArgumentCount "argument-count", BlockCount "block-count",
    CannotLower "cannot-lower", ComputedArgument "computed-argument",
    ConflictingArguments "conflicting-arguments", ConnectionFromValue "connection-from-value",
    Cycle "cycle", DamagedCache "damaged-cache", DeprecatedArgument "deprecated-argument",
    DeprecatedOutput "deprecated-output", DeprecatedSyntax "deprecated-syntax",
    DeprecatedVariable "deprecated-variable", DuplicateArgument "duplicate-argument",
    DuplicateBlock "duplicate-block", DuplicateDeclaration "duplicate-declaration",
    DuplicateKey "duplicate-key", EphemeralValue "ephemeral-value", FailedAssertion "failed-assertion",
    FailedCheck "failed-check", FailedPostcondition "failed-postcondition",
    FailedPrecondition "failed-precondition", FailedRead "failed-read",
    FailedValidation "failed-validation", FalseCycle "false-cycle", FileNotCopied "file-not-copied",
    ForEachOverList "for-each-over-list", FunctionFailed "function-failed", HookNotRun "hook-not-run",
    IgnoredAttribute "ignored-attribute", IgnoredFiles "ignored-files",
    InheritedConnection "inherited-connection", InvalidAddress "invalid-address",
    InvalidArgument "invalid-argument", InvalidArgumentValue "invalid-argument-value",
    InvalidBackend "invalid-backend", InvalidCondition "invalid-condition",
    InvalidConnection "invalid-connection", InvalidCount "invalid-count",
    InvalidDefault "invalid-default", InvalidForEach "invalid-for-each", InvalidImport "invalid-import",
    InvalidIndex "invalid-index", InvalidMock "invalid-mock", InvalidMove "invalid-move",
    InvalidName "invalid-name", InvalidOperation "invalid-operation",
    InvalidOutputValue "invalid-output-value", InvalidOverride "invalid-override",
    InvalidProviders "invalid-providers", InvalidProvisioner "invalid-provisioner",
    InvalidReference "invalid-reference", InvalidRemoval "invalid-removal",
    InvalidSetting "invalid-setting", InvalidSource "invalid-source", InvalidTest "invalid-test",
    InvalidType "invalid-type", InvalidUnit "invalid-unit", InvalidVariableValue "invalid-variable-value",
    Limit "limit", MisplacedReference "misplaced-reference", MissingArgument "missing-argument",
    MissingBlock "missing-block", MissingInstanceKey "missing-instance-key", MissingKey "missing-key",
    MissingModule "missing-module", MissingProvider "missing-provider",
    ModuleNotInstalled "module-not-installed", Nameof "nameof", NewerRelease "newer-release",
    NotConstant "not-constant", NullValue "null-value", OwnAddress "own-address",
    ProviderInModule "provider-in-module", ProvidersFromValue "providers-from-value",
    ProvisionerFromValue "provisioner-from-value", ScopedLocals "scoped-locals",
    SelfInArgument "self-in-argument", SensitiveOutput "sensitive-output",
    StaleGeneratedFile "stale-generated-file", StateNotCopied "state-not-copied", Syntax "syntax",
    TypeMismatch "type-mismatch", UndecidedRun "undecided-run", UndeclaredFunction "undeclared-function",
    UndeclaredLocal "undeclared-local", UndeclaredModule "undeclared-module",
    UndeclaredOutput "undeclared-output", UndeclaredProvider "undeclared-provider",
    UndeclaredResource "undeclared-resource", UndeclaredSymbol "undeclared-symbol",
    UndeclaredVariable "undeclared-variable", UnexpectedBlock "unexpected-block",
    UnexpectedInstanceKey "unexpected-instance-key", UnknownArgument "unknown-argument",
    UnknownBlock "unknown-block", UnknownFile "unknown-file", UnknownImport "unknown-import",
    UnknownInstances "unknown-instances", UnknownProvisioner "unknown-provisioner",
    UnknownSetting "unknown-setting", UnknownSource "unknown-source",
    UnmatchedPattern "unmatched-pattern", UnreadableFile "unreadable-file",
    UnreadableInput "unreadable-input", UnsetEnvironment "unset-environment",
    UnsetSelfArgument "unset-self-argument", UnsetVariable "unset-variable",
    UnsupportedAttribute "unsupported-attribute", UnsupportedVersion "unsupported-version",
    UnusedDeclaration "unused-declaration", WrongLabels "wrong-labels",
}

impl Code {
    /// Whether a condition is false, in which case the detail is the user's own message.
    pub fn is_failed_condition(self) -> bool {
        matches!(
            self,
            Self::FailedCheck | Self::FailedPostcondition | Self::FailedPrecondition | Self::FailedValidation
        )
    }
}

impl std::fmt::Display for Code {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.as_str())
    }
}
