//! Terraform values, types, built-in functions and the expression interpreter.
