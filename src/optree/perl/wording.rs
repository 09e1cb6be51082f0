//! What perl's messages call an op, where that is not the keyword which the op table has for it.

use crate::optree::OpCode;

impl OpCode {
    pub fn wording(self) -> &'static str {
        use OpCode::*;
        match self {
            Backtick => "quoted execution (``, qx)",
            Join => "join or string",

            Prototype => "subroutine prototype",
            ReadLine => "<HANDLE>",
            Ref => "reference-type operator",
            Reset => "symbol reset",
            ScalarChomp => "scalar chomp",
            ScalarChop => "scalar chop",
            code => code.info().description,
        }
    }
}
