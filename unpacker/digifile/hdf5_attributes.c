#include "unpacker/digifile/hdf5_attributes.h"

#include <stdlib.h>

static hid_t make_text_type(void)
{
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

/* Closes `space`. */
static int write_attribute(hid_t object, const char *name, hid_t type, hid_t space,
                           const void *data)
{
    hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    herr_t status = H5Awrite(attribute, type, data);
    H5Sclose(space);
    return H5Aclose(attribute) < 0 || status < 0 ? -1 : 0;
}

int attribute_write_number(hid_t object, const char *name, uint64_t number)
{
    return write_attribute(object, name, H5T_STD_U64LE, H5Screate(H5S_SCALAR), &number);
}

static int write_texts(hid_t object, const char *name, const json_t *value)
{
    bool is_list = json_is_array(value);
    hsize_t count = is_list ? json_array_size(value) : 1;
    const char **texts = calloc(count + 1, sizeof *texts);
    if (!texts)
        return -1;
    for (size_t i = 0; i < count; i++)
        texts[i] = json_string_value(is_list ? json_array_get(value, i) : value);
    hid_t type = make_text_type();
    hid_t space = is_list ? H5Screate_simple(1, &count, NULL) : H5Screate(H5S_SCALAR);
    int status = write_attribute(object, name, type, space, texts);
    H5Tclose(type);
    free(texts);
    return status;
}

int attributes_write(hid_t object, json_t *values)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (values, name, value) {
        uint64_t number = json_is_true(value) ? 1 : (uint64_t)json_integer_value(value);
        if ((json_is_string(value) || json_is_array(value)
                 ? write_texts(object, name, value)
                 : attribute_write_number(object, name, number)) < 0)
            return -1;
    }
    return 0;
}

int attribute_read_number(hid_t object, const char *name, uint64_t *number)
{
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT), space = H5Aget_space(attribute);
    bool found = H5Sget_simple_extent_npoints(space) == 1 &&
                 H5Aread(attribute, H5T_NATIVE_UINT64, number) >= 0;
    H5Sclose(space);
    H5Aclose(attribute);
    return found ? 0 : -1;
}

static json_t *read_texts(hid_t attribute, hid_t type)
{
    hid_t space = H5Aget_space(attribute);
    bool is_list = H5Sget_simple_extent_type(space) != H5S_SCALAR;
    hssize_t count = H5Sget_simple_extent_npoints(space);
    H5Sclose(space);
    char **texts = count >= 0 ? calloc((size_t)count + 1, sizeof *texts) : NULL;
    json_t *list = texts && H5Aread(attribute, type, texts) >= 0 ? json_array() : NULL;
    for (hssize_t i = 0; list && i < count; i++) {
        json_array_append_new(list, json_from_text(texts[i] ? texts[i] : ""));
        H5free_memory(texts[i]);
    }
    free(texts);
    if (is_list)
        return list;
    json_t *text = json_incref(json_array_get(list, 0));
    json_decref(list);
    return text;
}

static herr_t read_one(hid_t object, const char *name, const H5A_info_t *info, void *values)
{
    (void)info;
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT), type = H5Aget_type(attribute);
    uint64_t number = 0;
    herr_t status = attribute < 0 ? -1 : 0;
    if (H5Tis_variable_str(type) > 0)
        status = json_object_set_new(values, name, read_texts(attribute, type));
    else if (H5Tget_class(type) == H5T_INTEGER && attribute_read_number(object, name, &number) == 0)
        json_object_set_new(values, name, json_from_unsigned(number));
    H5Tclose(type);
    H5Aclose(attribute);
    return status;
}

json_t *attributes_read(hid_t object)
{
    json_t *values = json_object();
    if (H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, NULL, read_one, values) >= 0)
        return values;
    json_decref(values);
    return NULL;
}
