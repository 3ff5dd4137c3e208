//! Values from outside the configuration: settings, variables, schemas, mocks and state.
