//! Evaluates the Terraform language incrementally.
