// The part of DuckDB's C API that the functions use.
#ifndef BN_API_H
#define BN_API_H

#include <stdbool.h>
#include <stdint.h>

typedef void *ref; // any of DuckDB's opaque handles
typedef const char *str;

// Each line is X(slot, result, name, parameters, arguments). The slot is the function's place in the
// table that DuckDB hands to an extension, which never changes. All are stable from 1.5.6.
#define BN_API(X) \
	X(3, int, connect, (ref a, ref *b), (a, b)) \
	X(6, void, disconnect, (ref *a), (a)) \
	X(13, int, query, (ref a, str b, void *c), (a, b, c)) \
	X(25, void, free, (void *a), (a)) \
	X(26, uint64_t, vector_size, (void), ()) \
	X(92, void, destroy_value, (ref *a), (a)) \
	X(125, int64_t, get_int64, (ref a), (a)) \
	X(142, char *, get_varchar, (ref a), (a)) \
	X(149, bool, is_null_value, (ref a), (a)) \
	X(156, ref, create_logical_type, (int a), (a)) \
	X(159, ref, create_list_type, (ref a), (a)) \
	X(163, ref, create_struct_type, (ref *a, str *b, uint64_t c), (a, b, c)) \
	X(165, ref, create_decimal_type, (uint8_t a, uint8_t b), (a, b)) \
	X(166, int, get_type_id, (ref a), (a)) \
	X(167, uint8_t, decimal_width, (ref a), (a)) \
	X(168, uint8_t, decimal_scale, (ref a), (a)) \
	X(170, int, enum_internal_type, (ref a), (a)) \
	X(172, char *, enum_dictionary_value, (ref a, uint64_t b), (a, b)) \
	X(178, uint64_t, struct_type_child_count, (ref a), (a)) \
	X(179, char *, struct_type_child_name, (ref a, uint64_t b), (a, b)) \
	X(180, ref, struct_type_child_type, (ref a, uint64_t b), (a, b)) \
	X(184, void, destroy_logical_type, (ref *a), (a)) \
	X(189, uint64_t, data_chunk_get_column_count, (ref a), (a)) \
	X(190, ref, data_chunk_get_vector, (ref a, uint64_t b), (a, b)) \
	X(191, uint64_t, data_chunk_get_size, (ref a), (a)) \
	X(192, void, data_chunk_set_size, (ref a, uint64_t b), (a, b)) \
	X(193, ref, vector_get_column_type, (ref a), (a)) \
	X(194, void *, vector_get_data, (ref a), (a)) \
	X(195, uint64_t *, vector_get_validity, (ref a), (a)) \
	X(196, void, vector_ensure_validity_writable, (ref a), (a)) \
	X(198, void, vector_assign_string_element_len, (ref a, uint64_t b, str c, uint64_t d), (a, b, c, d)) \
	X(199, ref, list_vector_get_child, (ref a), (a)) \
	X(201, int, list_vector_set_size, (ref a, uint64_t b), (a, b)) \
	X(202, int, list_vector_reserve, (ref a, uint64_t b), (a, b)) \
	X(203, ref, struct_vector_get_child, (ref a, uint64_t b), (a, b)) \
	X(209, ref, create_scalar_function, (void), ()) \
	X(210, void, destroy_scalar_function, (ref *a), (a)) \
	X(211, void, scalar_function_set_name, (ref a, str b), (a, b)) \
	X(214, void, scalar_function_set_volatile, (ref a), (a)) \
	X(215, void, scalar_function_add_parameter, (ref a, ref b), (a, b)) \
	X(216, void, scalar_function_set_return_type, (ref a, ref b), (a, b)) \
	X(217, void, scalar_function_set_extra_info, (ref a, uintptr_t b, void *c), (a, b, c)) \
	X(218, void, scalar_function_set_function, (ref a, void *b), (a, b)) \
	X(220, uintptr_t, scalar_function_get_extra_info, (ref a), (a)) \
	X(221, void, scalar_function_set_error, (ref a, str b), (a, b)) \
	X(222, ref, create_scalar_function_set, (str a), (a)) \
	X(223, void, destroy_scalar_function_set, (ref *a), (a)) \
	X(224, int, add_scalar_function_to_set, (ref a, ref b), (a, b)) \
	X(225, int, register_scalar_function_set, (ref a, ref b), (a, b)) \
	X(242, ref, create_table_function, (void), ()) \
	X(243, void, destroy_table_function, (ref *a), (a)) \
	X(244, void, table_function_set_name, (ref a, str b), (a, b)) \
	X(245, void, table_function_add_parameter, (ref a, ref b), (a, b)) \
	X(246, void, table_function_add_named_parameter, (ref a, str b, ref c), (a, b, c)) \
	X(247, void, table_function_set_extra_info, (ref a, uintptr_t b, void *c), (a, b, c)) \
	X(248, void, table_function_set_bind, (ref a, void *b), (a, b)) \
	X(249, void, table_function_set_init, (ref a, void *b), (a, b)) \
	X(251, void, table_function_set_function, (ref a, void *b), (a, b)) \
	X(253, int, register_table_function, (ref a, ref b), (a, b)) \
	X(254, uintptr_t, bind_get_extra_info, (ref a), (a)) \
	X(255, void, bind_add_result_column, (ref a, str b, ref c), (a, b, c)) \
	X(257, ref, bind_get_parameter, (ref a, uint64_t b), (a, b)) \
	X(258, ref, bind_get_named_parameter, (ref a, str b), (a, b)) \
	X(259, void, bind_set_bind_data, (ref a, uintptr_t b, void *c), (a, b, c)) \
	X(261, void, bind_set_error, (ref a, str b), (a, b)) \
	X(263, uintptr_t, init_get_bind_data, (ref a), (a)) \
	X(264, void, init_set_init_data, (ref a, uintptr_t b, void *c), (a, b, c)) \
	X(268, void, init_set_error, (ref a, str b), (a, b)) \
	X(271, uintptr_t, function_get_init_data, (ref a), (a)) \
	X(273, void, function_set_error, (ref a, str b), (a, b)) \
	X(431, ref, client_context_get_config_option, (ref a, str b, void *c), (a, b, c)) \
	X(469, void, destroy_error_data, (ref *a), (a)) \
	X(470, int, error_data_error_type, (ref a), (a)) \
	X(471, str, error_data_message, (ref a), (a)) \
	X(472, bool, error_data_has_error, (ref a), (a)) \
	X(476, ref, expression_fold, (ref a, ref b, ref *c), (a, b, c)) \
	X(477, ref, client_context_get_file_system, (ref a), (a)) \
	X(478, void, destroy_file_system, (ref *a), (a)) \
	X(479, int, file_system_open, (ref a, str b, ref c, ref *d), (a, b, c, d)) \
	X(480, ref, file_system_error_data, (ref a), (a)) \
	X(481, ref, create_file_open_options, (void), ()) \
	X(482, int, file_open_options_set_flag, (ref a, int b, bool c), (a, b, c)) \
	X(483, void, destroy_file_open_options, (ref *a), (a)) \
	X(484, void, destroy_file_handle, (ref *a), (a)) \
	X(501, void, destroy_client_context, (ref *a), (a)) \
	X(511, void, scalar_function_set_bind, (ref a, void *b), (a, b)) \
	X(518, ref, scalar_function_bind_get_argument, (ref a, uint64_t b), (a, b)) \
	X(520, uintptr_t, scalar_function_get_state, (ref a), (a)) \
	X(521, void, scalar_function_set_init, (ref a, void *b), (a, b)) \
	X(523, void, scalar_function_init_set_state, (ref a, uintptr_t b, void *c), (a, b, c)) \
	X(524, void, scalar_function_init_get_client_context, (ref a, ref *b), (a, b)) \
	X(531, void, table_function_get_client_context, (ref a, ref *b), (a, b))

#define BN_SLOTS 532

#endif
