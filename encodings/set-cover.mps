NAME          COVER
ROWS
 N  size
 G  t0
 G  t1
 G  t2
 G  t3
 G  t4
 G  t5
 G  t6
 G  t7
 G  t8
 G  t9
 G  t10
 G  t11
 G  rows
 G  zeros
 G  c1
 G  c2
COLUMNS
    x0        size      1
    x0        t0        1
    x0        t4        1
    x0        t8        1
    x0        rows      -1
    x0        zeros     1
    x1        size      1
    x1        t0        1
    x1        t5        1
    x1        t9        1
    x1        rows      -1
    x1        c2        1
    x2        size      1
    x2        t1        1
    x2        t4        1
    x2        t10       1
    x2        rows      -1
    x2        c1        1
    x2        c2        -1
    x3        size      1
    x3        t1        1
    x3        t5        1
    x3        t11       1
    x3        rows      -1
    x3        c1        1
    x4        size      1
    x4        t2        1
    x4        t6        1
    x4        t8        1
    x4        rows      -1
    x4        c1        -1
    x5        size      1
    x5        t2        1
    x5        t7        1
    x5        t9        1
    x5        rows      -1
    x5        c1        -1
    x5        c2        1
    x6        size      1
    x6        t3        1
    x6        t6        1
    x6        t10       1
    x6        rows      -1
    x6        c2        -1
    x7        size      1
    x7        t3        1
    x7        t7        1
    x7        t11       1
    x7        rows      -1
RHS
    RHS       t0        1
    RHS       t1        1
    RHS       t2        1
    RHS       t3        1
    RHS       t4        1
    RHS       t5        1
    RHS       t6        1
    RHS       t7        1
    RHS       t8        1
    RHS       t9        1
    RHS       t10       1
    RHS       t11       1
    RHS       rows      -4
    RHS       zeros     1
    RHS       c1        0
    RHS       c2        0
BOUNDS
 BV BOUND     x0
 BV BOUND     x1
 BV BOUND     x2
 BV BOUND     x3
 BV BOUND     x4
 BV BOUND     x5
 BV BOUND     x6
 BV BOUND     x7
ENDATA
