//! What tenure knows and decides about a running page, whichever driver reports it.
