-- encode and decode know Java's other character sets, and a subscript at the root needs an array.
SELECT hex(encode('中文', 'GBK')), decode(unhex('93FA967B'), 'Shift_JIS'), hex(encode('€', 'windows-1252')), hex(encode('я', 'KOI8-R'));
SELECT get_json_object('{"a":1}', '$[\'a\']'), get_json_object('{"a":1}', '$[0]'), get_json_object('{"a":1}', '$[*].a'), get_json_object('[{"a":1}]', '$[0].a');
