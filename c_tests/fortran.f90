! The timers and the settings, from Fortran. Usage: fortran CONFIGURATION
program fortran
    use, intrinsic :: iso_c_binding
    use hdf5
    use proftune
    use proftune_hdf5
    implicit none
    type(proftune_timer) :: halo
    character(4096) :: configuration
    integer :: step, status, unused
    integer(hid_t) :: fapl
    integer(size_t) :: slots, bytes
    real :: w0

    halo = proftune_timer("halo", group="MPI")
    do step = 1, 3
        call proftune_start("solve")
        call proftune_start(halo)
        call proftune_stop(halo)
        call proftune_stop("solve")
    end do
    call proftune_stop("solve", status)
    if (status == 0 .or. index(proftune_last_error(), "not running") == 0) error stop "a stop with no start"
    call proftune_set_metadata("cells", "4096")
    call proftune_write("fortran_run", status)
    if (status /= 0) error stop "writing"
    print '(a)', proftune_report()

    call get_command_argument(1, configuration)
    call h5open_f(status)
    call h5pcreate_f(H5P_FILE_ACCESS_F, fapl, status)
    call proftune_apply_settings("missing.toml", "data.h5", fapl, status)
    if (status /= -1 .or. index(proftune_last_error(), "missing.toml") == 0) error stop "a missing file"
    call proftune_apply_settings(configuration, "data.h5", fapl, status)
    if (status /= 0) error stop "applying"
    call h5pget_cache_f(fapl, unused, slots, bytes, w0, status)
    if (bytes /= 32*2**20) error stop "the chunk cache"
    call h5pget_sieve_buf_size_f(fapl, bytes, status)
    if (bytes /= 2**20) error stop "the sieve buffer"
end program
