tpcd_add_test(inputs)
