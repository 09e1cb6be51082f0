sub context { print wantarray // 'void', "|\n" }
scalar context();
scalar eval { context() };
scalar do { context() };
scalar eval 'context()';
context();
1;
