#include "unpacker/formats/hdf5/hdf5_attributes.h"

#include <stdlib.h>
#include <string.h>

#define ALL_AS_JSON "json"

static hid_t make_text_type(size_t size)
{
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, size);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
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
    hid_t type = make_text_type(H5T_VARIABLE);
    hid_t space = is_list ? H5Screate_simple(1, &count, NULL) : H5Screate(H5S_SCALAR);
    int status = attribute_write(object, name, type, space, texts);
    H5Tclose(type);
    free(texts);
    return status;
}

static int write_json(hid_t object, const json_t *values)
{
    char *text = json_dumps(values, JSON_COMPACT);
    if (!text)
        return -1;
    hid_t type = make_text_type(strlen(text) + 1);
    int status = attribute_write(object, ALL_AS_JSON, type, H5Screate(H5S_SCALAR), text);
    H5Tclose(type);
    free(text);
    return status;
}

int attributes_write(hid_t object, json_t *values)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (values, name, value) {
        uint64_t number = json_is_true(value) ? 1 : (uint64_t)json_integer_value(value);
        double real = json_real_value(value);
        int status =
            json_is_string(value) || json_is_array(value) ? write_texts(object, name, value)
            : json_is_real(value)
                ? attribute_write(object, name, H5T_IEEE_F64LE, H5Screate(H5S_SCALAR), &real)
                : attribute_write_number(object, name, number);
        if (status < 0)
            return -1;
    }
    return write_json(object, values);
}

static herr_t pass_over(hid_t object, const char *name, const H5A_info_t *info, void *context)
{
    (void)object, (void)name, (void)info, (void)context;
    return 0;
}

json_t *attributes_read(hid_t object)
{
    /* This has HDF5 check the blocks of the other attributes too, which only users read. */
    if (H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, pass_over, NULL) < 0)
        return NULL;
    hid_t attribute = H5Aopen(object, ALL_AS_JSON, H5P_DEFAULT), type = H5Aget_type(attribute);
    size_t size = H5Tget_size(type);
    bool is_one_text = H5Tget_class(type) == H5T_STRING && H5Tis_variable_str(type) == 0 &&
                       H5Aget_storage_size(attribute) == size;
    char *text = is_one_text ? calloc(size + 1, 1) : NULL;
    json_t *values = text && H5Aread(attribute, type, text) >= 0 ? json_loads(text, 0, NULL) : NULL;
    free(text);
    H5Tclose(type);
    H5Aclose(attribute);
    return values;
}
