//! The `specreg` command, driven as a user's script would drive it.

mod fit;
mod folder;
mod manual;
mod messages;
mod outputs;
mod predict;
mod release;
mod scale;
mod structure;
mod theory;
