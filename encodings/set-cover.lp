Minimize
 size: + x0 + x1 + x2 + x3 + x4 + x5 + x6 + x7
Subject To
 t0: + x0 + x1 >= 1
 t1: + x2 + x3 >= 1
 t2: + x4 + x5 >= 1
 t3: + x6 + x7 >= 1
 t4: + x0 + x2 >= 1
 t5: + x1 + x3 >= 1
 t6: + x4 + x6 >= 1
 t7: + x5 + x7 >= 1
 t8: + x0 + x4 >= 1
 t9: + x1 + x5 >= 1
 t10: + x2 + x6 >= 1
 t11: + x3 + x7 >= 1
 rows: - x0 - x1 - x2 - x3 - x4 - x5 - x6 - x7 >= -4
 zeros: + x0 >= 1
 c1: + x2 + x3 - x4 - x5 >= 0
 c2: + x1 - x2 + x5 - x6 >= 0
Binary
 x0 x1 x2 x3 x4 x5 x6 x7
End
