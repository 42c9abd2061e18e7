! Applies proftune's settings from Fortran 2008, with the HDF5 that your program links. MIT or Apache-2.0.
!
!     use proftune_hdf5
!     call h5pcreate_f(H5P_FILE_ACCESS_F, fapl, error)
!     call proftune_apply_settings("cache.toml", "data.h5", fapl, error)
!     call h5fopen_f("data.h5", H5F_ACC_RDONLY_F, file, error, fapl)
module proftune_hdf5
    use, intrinsic :: iso_c_binding
    implicit none
    private
    public :: proftune_apply_settings

    ! H5AC_cache_config_t, whose other fields only the two libraries read.
    type, bind(c) :: cache_config
        integer(c_int) :: version = 1
        integer(c_int64_t) :: rest(255) = 0
    end type

    type, bind(c) :: property
        type(c_ptr) :: name
        integer(c_size_t) :: size
        integer(c_int64_t) :: bits
    end type

    interface
        integer(c_int) function settings_open(path, settings) bind(c, name="proftune_settings_open")
            import
            character(kind=c_char), intent(in) :: path(*)
            type(c_ptr), intent(out) :: settings
        end function
        integer(c_int) function settings_for_file(all, path, own) bind(c, name="proftune_settings_for_file")
            import
            type(c_ptr), value :: all
            character(kind=c_char), intent(in) :: path(*)
            type(c_ptr), intent(out) :: own
        end function
        subroutine settings_free(settings) bind(c, name="proftune_settings_free")
            import
            type(c_ptr), value :: settings
        end subroutine
        integer(c_int) function apply_config(settings, config) bind(c, name="proftune_settings_apply")
            import
            type(c_ptr), value :: settings
            type(cache_config), intent(inout) :: config
        end function
        integer(c_int) function apply_chunk_cache(settings, slots, bytes, w0) &
            bind(c, name="proftune_settings_apply_chunk_cache")
            import
            type(c_ptr), value :: settings
            integer(c_size_t), intent(inout) :: slots, bytes
            real(c_double), intent(inout) :: w0
        end function
        integer(c_int) function evict_on_close(settings, evicts) bind(c, name="proftune_settings_evict_on_close")
            import
            type(c_ptr), value :: settings
            integer(c_int), intent(out) :: evicts
        end function
        integer(c_int) function get_property(settings, place, found) bind(c, name="proftune_settings_property")
            import
            type(c_ptr), value :: settings
            integer(c_size_t), value :: place
            type(property), intent(out) :: found
        end function

        integer(c_int) function get_mdc_config(list, config) bind(c, name="H5Pget_mdc_config")
            import
            integer(c_int64_t), value :: list
            type(cache_config), intent(inout) :: config
        end function
        integer(c_int) function set_mdc_config(list, config) bind(c, name="H5Pset_mdc_config")
            import
            integer(c_int64_t), value :: list
            type(cache_config), intent(in) :: config
        end function
        integer(c_int) function get_cache(list, unused, slots, bytes, w0) bind(c, name="H5Pget_cache")
            import
            integer(c_int64_t), value :: list
            type(c_ptr), value :: unused
            integer(c_size_t), intent(out) :: slots, bytes
            real(c_double), intent(out) :: w0
        end function
        integer(c_int) function set_cache(list, unused, slots, bytes, w0) bind(c, name="H5Pset_cache")
            import
            integer(c_int64_t), value :: list
            integer(c_int), value :: unused
            integer(c_size_t), value :: slots, bytes
            real(c_double), value :: w0
        end function
        integer(c_int) function set_evict_on_close(list, evicts) bind(c, name="H5Pset_evict_on_close")
            import
            integer(c_int64_t), value :: list
            logical(c_bool), value :: evicts
        end function
        integer(c_int) function get_size(list, name, bytes) bind(c, name="H5Pget_size")
            import
            integer(c_int64_t), value :: list
            type(c_ptr), value :: name
            integer(c_size_t), intent(out) :: bytes
        end function
        integer(c_int) function set_property(list, name, bits) bind(c, name="H5Pset")
            import
            integer(c_int64_t), value :: list
            type(c_ptr), value :: name
            integer(c_int64_t), intent(in) :: bits
        end function
        integer(c_int) function get_printer(stack, printer, extra) bind(c, name="H5Eget_auto2")
            import
            integer(c_int64_t), value :: stack
            type(c_funptr), intent(out) :: printer
            type(c_ptr), intent(out) :: extra
        end function
        integer(c_int) function set_printer(stack, printer, extra) bind(c, name="H5Eset_auto2")
            import
            integer(c_int64_t), value :: stack
            type(c_funptr), value :: printer
            type(c_ptr), value :: extra
        end function
    end interface

contains

    ! Lays the settings that a configuration has for an HDF5 file over a file access list's own. As in HDF5's calls, the
    ! error is 0 or -1. proftune_last_error() says why a configuration was refused.
    subroutine proftune_apply_settings(configuration, file, fapl, error)
        character(*), intent(in) :: configuration, file
        integer(c_int64_t), intent(in) :: fapl
        integer, intent(out) :: error
        type(c_ptr) :: all, own
        error = -1
        if (settings_open(trim(configuration)//c_null_char, all) /= 0) return
        if (settings_for_file(all, trim(file)//c_null_char, own) == 0) then
            if (is_applied(own, fapl)) error = 0
        end if
        call settings_free(own)
        call settings_free(all)
    end subroutine

    logical function is_applied(settings, fapl)
        type(c_ptr), intent(in) :: settings
        integer(c_int64_t), intent(in) :: fapl
        type(cache_config) :: config
        type(property) :: next
        integer(c_size_t) :: slots, bytes, place, length
        integer(c_int) :: evicts
        real(c_double) :: w0
        is_applied = .false.
        if (get_mdc_config(fapl, config) < 0) return
        if (get_cache(fapl, c_null_ptr, slots, bytes, w0) < 0) return
        if (apply_config(settings, config) /= 0) return
        if (apply_chunk_cache(settings, slots, bytes, w0) /= 0) return
        if (evict_on_close(settings, evicts) /= 0) return
        if (evicts >= 0) call try_evicting(fapl, evicts == 1)
        place = 0
        do while (get_property(settings, place, next) == 0)
            if (.not. c_associated(next%name)) exit
            if (get_size(fapl, next%name, length) < 0) return
            if (length /= next%size) return
            if (set_property(fapl, next%name, next%bits) < 0) return
            place = place + 1
        end do
        if (set_cache(fapl, 0_c_int, slots, bytes, w0) < 0) return
        is_applied = set_mdc_config(fapl, config) >= 0
    end function

    ! A build of HDF5 that refuses this gets the other settings, and must print nothing.
    subroutine try_evicting(fapl, evicts)
        integer(c_int64_t), intent(in) :: fapl
        logical, intent(in) :: evicts
        integer(c_int64_t), parameter :: default_stack = 0
        type(c_funptr) :: printer
        type(c_ptr) :: extra
        integer(c_int) :: outcome
        if (get_printer(default_stack, printer, extra) < 0) return
        outcome = set_printer(default_stack, c_null_funptr, c_null_ptr)
        outcome = set_evict_on_close(fapl, logical(evicts, c_bool))
        outcome = set_printer(default_stack, printer, extra)
    end subroutine
end module
