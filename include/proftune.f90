! proftune's timers, for Fortran 2008. CMake builds this as proftune::fortran. MIT or Apache-2.0.
!
!     use proftune
!     call proftune_start("solve")
!     call proftune_stop("solve")
!
! All calls use the whole process's timers, as C's PROFTUNE_TIME does. The optional status is 0 on success.
module proftune
    use, intrinsic :: iso_c_binding
    implicit none
    private
    public :: proftune_timer, proftune_start, proftune_stop, proftune_set_metadata, proftune_report, proftune_write
    public :: proftune_last_error

    ! Looking a timer up by its name takes a lock, so keep one of these for a routine that is called often.
    type :: proftune_timer
        private
        type(c_ptr) :: handle = c_null_ptr
    end type

    interface proftune_timer
        module procedure find_timer
    end interface
    interface proftune_start
        module procedure start_timer, start_named
    end interface
    interface proftune_stop
        module procedure stop_timer, stop_named
    end interface

    interface
        integer(c_int) function c_global(timers) bind(c, name="proftune_timers_global")
            import
            type(c_ptr), intent(out) :: timers
        end function
        integer(c_int) function c_timer(timers, name, timer) bind(c, name="proftune_timers_timer")
            import
            type(c_ptr), value :: timers
            character(kind=c_char), intent(in) :: name(*)
            type(c_ptr), intent(out) :: timer
        end function
        integer(c_int) function c_set_group(timer, group) bind(c, name="proftune_timer_set_group")
            import
            type(c_ptr), value :: timer
            character(kind=c_char), intent(in) :: group(*)
        end function
        integer(c_int) function c_start(timer) bind(c, name="proftune_timer_start")
            import
            type(c_ptr), value :: timer
        end function
        integer(c_int) function c_stop(timer) bind(c, name="proftune_timer_stop")
            import
            type(c_ptr), value :: timer
        end function
        integer(c_int) function c_end_scope(timer) bind(c, name="proftune_timer_end_scope")
            import
            type(c_ptr), value :: timer
        end function
        integer(c_int) function c_set_metadata(timers, key, text) bind(c, name="proftune_timers_set_metadata")
            import
            type(c_ptr), value :: timers
            character(kind=c_char), intent(in) :: key(*), text(*)
        end function
        integer(c_int) function c_write(timers, folder) bind(c, name="proftune_timers_write")
            import
            type(c_ptr), value :: timers
            character(kind=c_char), intent(in) :: folder(*)
        end function
        integer(c_int) function c_render(timers, form, width, text) bind(c, name="proftune_timers_render")
            import
            type(c_ptr), value :: timers
            integer(c_int), value :: form
            integer(c_size_t), value :: width
            type(c_ptr), intent(out) :: text
        end function
        subroutine c_string_free(text) bind(c, name="proftune_string_free")
            import
            type(c_ptr), value :: text
        end subroutine
        type(c_ptr) function c_last_error() bind(c, name="proftune_last_error")
            import
        end function
        integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
            import
            type(c_ptr), value :: text
        end function
    end interface

contains

    subroutine give(outcome, status)
        integer(c_int), intent(in) :: outcome
        integer, intent(out), optional :: status
        if (present(status)) status = int(outcome)
    end subroutine

    function copied(pointer) result(text)
        type(c_ptr), intent(in) :: pointer
        character(:), allocatable :: text
        character(kind=c_char), pointer :: characters(:)
        call c_f_pointer(pointer, characters, [c_strlen(pointer)])
        allocate (character(size(characters)) :: text)
        if (len(text) > 0) text = transfer(characters, text)
    end function

    ! The timer with this name, which is made if it is new. The advice knows the groups MPI, IO and WAITING.
    function find_timer(name, group, status) result(timer)
        character(*), intent(in) :: name
        character(*), intent(in), optional :: group
        integer, intent(out), optional :: status
        type(proftune_timer) :: timer
        type(c_ptr) :: timers
        integer(c_int) :: outcome
        outcome = c_global(timers)
        if (outcome == 0) outcome = c_timer(timers, trim(name)//c_null_char, timer%handle)
        if (outcome == 0 .and. present(group)) outcome = c_set_group(timer%handle, trim(group)//c_null_char)
        call give(outcome, status)
    end function

    subroutine start_timer(timer, status)
        type(proftune_timer), intent(in) :: timer
        integer, intent(out), optional :: status
        integer(c_int) :: outcome
        outcome = c_start(timer%handle)
        call give(outcome, status)
    end subroutine

    ! Without a status to fail with, it also stops what still runs inside, and the report says so.
    subroutine stop_timer(timer, status)
        type(proftune_timer), intent(in) :: timer
        integer, intent(out), optional :: status
        integer(c_int) :: outcome
        if (present(status)) then
            status = int(c_stop(timer%handle))
        else
            outcome = c_end_scope(timer%handle)
        end if
    end subroutine

    subroutine start_named(name, group, status)
        character(*), intent(in) :: name
        character(*), intent(in), optional :: group
        integer, intent(out), optional :: status
        type(proftune_timer) :: timer
        integer :: found
        timer = find_timer(name, group, found)
        if (present(status)) status = found
        if (found == 0) call start_timer(timer, status)
    end subroutine

    subroutine stop_named(name, status)
        character(*), intent(in) :: name
        integer, intent(out), optional :: status
        call stop_timer(find_timer(name), status)
    end subroutine

    ! Sets a field of the run, such as the problem's size.
    subroutine proftune_set_metadata(key, text, status)
        character(*), intent(in) :: key, text
        integer, intent(out), optional :: status
        type(c_ptr) :: timers
        integer(c_int) :: outcome
        outcome = c_global(timers)
        if (outcome == 0) outcome = c_set_metadata(timers, trim(key)//c_null_char, trim(text)//c_null_char)
        call give(outcome, status)
    end subroutine

    ! Writes the profiles into a folder now, as PROFTUNE_OUT does at the end.
    subroutine proftune_write(folder, status)
        character(*), intent(in) :: folder
        integer, intent(out), optional :: status
        type(c_ptr) :: timers
        integer(c_int) :: outcome
        outcome = c_global(timers)
        if (outcome == 0) outcome = c_write(timers, trim(folder)//c_null_char)
        call give(outcome, status)
    end subroutine

    ! The tree of timers, to print.
    function proftune_report() result(text)
        character(:), allocatable :: text
        type(c_ptr) :: timers, rendered
        text = ""
        if (c_global(timers) /= 0) return
        if (c_render(timers, 0_c_int, 0_c_size_t, rendered) /= 0) return
        text = copied(rendered)
        call c_string_free(rendered)
    end function

    ! The reason for this thread's latest failure.
    function proftune_last_error() result(text)
        character(:), allocatable :: text
        text = copied(c_last_error())
    end function
end module
