NAME floor
ROWS
 N cost
 G need
COLUMNS
 x cost 2 need 1
 y cost 3 need 1
RHS
 rhs need 4
ENDATA
