//! What the text of the modules declares, before anything is evaluated.
