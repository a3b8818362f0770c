//! Calls that break a rule. Each gets a message that names the rule, and never a crash.

mod bind;
